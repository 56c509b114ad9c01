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
use fmi_sim::words::rounded;

fn value_text(
    Setting {
        value, variable, ..
    }: &Setting,
) -> String {
    let mut items = variable.kind.items().iter();
    let item = items.find(|item| Some(Value::Integer(item.value)) == *value);
    let text = match (item, value) {
        (Some(item), _) => item.name.clone(),
        (_, Some(Value::Real(real))) => rounded(*real, 6),
        (_, Some(Value::Boolean(boolean))) => boolean.to_string(),
        (_, value) => value.as_ref().map_or(String::new(), Value::to_string),
    };
    plain(&format!(
        "{text} {}",
        variable.unit.as_deref().unwrap_or("")
    ))
}

pub fn draw_list(frame: &mut Frame, area: Rect, panel: &Panel) {
    let (room, all) = (
        usize::from(area.height.saturating_sub(2)),
        panel.settings.len(),
    );
    let first = panel
        .picked
        .saturating_sub(room / 2)
        .min(all.saturating_sub(room));
    let rows = panel
        .settings
        .iter()
        .enumerate()
        .skip(first)
        .take(room)
        .map(|(index, setting)| {
            let is_picked = index == panel.picked;
            let name = format!(
                "{} {}",
                if is_picked { "▶" } else { " " },
                plain(&setting.name)
            );
            let row = Row::new([name, value_text(setting)]).fg(color(setting.port.model));
            if is_picked { row.reversed() } else { row }
        });
    let title = match all {
        0 => " Nothing can be set ".into(),
        all if all > room => format!(" Inputs: {} of {all} ", panel.picked + 1),
        _ => " Inputs ".to_string(),
    };
    frame.render_widget(
        Table::new(rows, [Fill(2), Fill(1)]).block(frame_with(title)),
        area,
    );
}

pub fn prompt_line(panel: &Panel) -> Line<'_> {
    let Some(Setting { name, variable, .. }) = panel.settings.get(panel.picked) else {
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
    let mut keys = match panel
        .settings
        .get(panel.picked)
        .map(|setting| setting.variable.base_type())
    {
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
