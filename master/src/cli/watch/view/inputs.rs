//! The values that can be set, and the keys that set them.

use fmi_sys::{BaseType, Value};
use ratatui::Frame;
use ratatui::layout::Constraint::Fill;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;
use ratatui::widgets::{Row, Table};

use super::style::{color, frame_with, plain};
use crate::cli::watch::keys::{Panel, Setting};
use crate::summary::named_value;
use fmi_sim::words::rounded;

fn value_text(setting: &Setting) -> String {
    let text = match &setting.value {
        None => String::new(),
        Some(Value::Real(real)) => rounded(*real, 6),
        Some(value) => named_value(&setting.variable, value),
    };
    let unit = setting.variable.unit.as_deref().unwrap_or("");
    plain(&format!("{text} {unit}"))
}

pub fn draw_list(frame: &mut Frame, area: Rect, panel: &Panel) {
    let room = usize::from(area.height.saturating_sub(2));
    let (all, picked) = (panel.settings.len(), panel.picked);
    let first = picked.saturating_sub(room / 2);
    let first = first.min(all.saturating_sub(room));
    let shown = panel.settings.iter().enumerate().skip(first).take(room);
    let rows = shown.map(|(index, setting)| {
        let mark = if index == picked { "▶" } else { " " };
        let name = format!("{mark} {}", plain(&setting.name));
        let row = Row::new([name, value_text(setting)]).fg(color(setting.port.model));
        if index == picked { row.reversed() } else { row }
    });
    let title = match all {
        0 => " Nothing can be set ".into(),
        all if all > room => format!(" Inputs: {} of {all} ", picked + 1),
        _ => " Inputs ".to_string(),
    };
    let table = Table::new(rows, [Fill(2), Fill(1)]);
    frame.render_widget(table.block(frame_with(title)), area);
}

pub fn prompt_line(panel: &Panel) -> Line<'_> {
    let Some(Setting { name, variable, .. }) = panel.setting() else {
        return Line::default();
    };
    match (&panel.typed, &panel.complaint, &variable.description) {
        (Some(typed), ..) => Line::from(plain(&format!(" {name} = {typed}█"))).bold(),
        (_, Some(complaint), _) => Line::from(plain(&format!(" {complaint}"))).red(),
        (.., Some(description)) => plain(&format!(" {name}: {description}")).into(),
        _ => Line::default(),
    }
}

pub fn key_line(panel: &Panel) -> Line<'static> {
    let pick = ("↑↓", "pick");
    let mut keys = match panel.setting().map(|it| it.variable.base_type()) {
        None => vec![],
        Some(BaseType::Boolean) => vec![pick, ("Space", "toggle")],
        Some(BaseType::String | BaseType::Binary) => vec![pick, ("Enter", "type")],
        Some(_) => vec![pick, ("←→", "nudge"), ("Enter", "type")],
    };
    keys.extend([
        ("Tab", "next plot"),
        ("p", if panel.is_paused() { "resume" } else { "pause" }),
        ("q", "stop"),
    ]);
    if panel.typed.is_some() {
        keys = vec![("Enter", "set"), ("Esc", "cancel")];
    }
    keys.into_iter()
        .flat_map(|(key, action)| [format!(" {key} ").reversed(), format!(" {action}  ").into()])
        .collect()
}
