//! `fmi-master bench`: the paper's experiment, and a long steady run, on every transport.

mod cases;
mod figures;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use fmi_sys::Scratch;
use fmi_system::{Table, Transport};

use crate::cli::console::{answer, say};
use cases::{Case, FIGURES, HOP, Measured, STEPPING, TOTAL, TRANSPORTS, label, numbers};
use fmi_sim::Failure;

const STEP: f64 = 0.1;
/// The least ratio of HLA's total time to DDS's that the paper found, with CERTI and OpenDDS.
const PAPER_RATIO: f64 = 1.14;
/// The paper's RTI is not run here. It was timed once beside the mock, on two cores.
const BESIDE_CERTI: &str = "\
recorded once with 7 nodes and not timed now,hop_mean_us,total_ms_for_100_steps
CERTI 4.0.0,141,102
hla (mock) in that same run,30,33
";

#[derive(clap::Args)]
pub struct Arguments {
    /// Where the CSVs and figures go
    #[arg(long, value_name = "DIR", default_value = "results")]
    output_dir: PathBuf,
    /// How often each case is run; its figures are the medians
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = at_least_one())]
    repeats: u32,
    /// The ring sizes of the grid
    #[arg(long, value_name = "N,...", value_parser = at_least_one(), value_delimiter = ',', default_value = "2,3,4,5,6,7")]
    nodes: Vec<u32>,
    /// The step counts of the grid
    #[arg(long, value_name = "N,...", value_parser = at_least_one(), value_delimiter = ',', default_value = "10,20,30,40,50,60,70,80,90,100")]
    steps: Vec<u32>,
    /// The steps of the steady run, which has the largest ring
    #[arg(long, value_name = "N", value_parser = at_least_one(), default_value_t = 20_000)]
    steady_steps: u32,
}

fn at_least_one() -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..)
}

pub fn run(arguments: Arguments) -> Result<(), Failure> {
    let (output_dir, repeats) = (&arguments.output_dir, arguments.repeats);
    std::fs::create_dir_all(output_dir)
        .map_err(|error| Failure::cannot_write(output_dir, error))?;
    let scratch = Scratch::new()?;
    let largest = arguments.nodes.iter().copied().max().unwrap_or(1);
    let grid = cases(&arguments.nodes, &arguments.steps);
    let grid = measure(&grid, repeats, scratch.path())?;
    let steady = cases(&[largest], &[arguments.steady_steps]);
    let steady = measure(&steady, repeats, scratch.path())?;

    let write = |name: &str, bytes: &[u8]| {
        let path = output_dir.join(name);
        std::fs::write(&path, bytes).map_err(|error| Failure::cannot_write(&path, error))
    };
    write("grid.csv", table(&grid).as_bytes())?;
    write("steady.csv", table(&steady).as_bytes())?;
    let ratios = ratios(&grid, &steady);
    write("ratio.csv", ratios.as_bytes())?;
    let one_ball = Case {
        transport: Transport::Shm,
        nodes: 1,
        steps: 100,
    };
    ring(one_ball, scratch.path())?;
    let result = Table::read(&scratch.path().join("result.csv"))?;
    write("figure-8.svg", &figures::height(&result)?)?;
    write("figure-9.svg", &figures::by_steps(&grid)?)?;
    write("figure-10.svg", &figures::by_nodes(&grid)?)?;
    answer(&format!("{}\n{ratios}\n{BESIDE_CERTI}", table(&steady)))?;
    say!("the CSVs and figures are in {}", output_dir.display());
    Ok(())
}

/// Each ring size with each step count, on every transport.
fn cases(sizes: &[u32], step_counts: &[u32]) -> Vec<Case> {
    let mut cases = Vec::new();
    for &nodes in sizes {
        for &steps in step_counts {
            cases.extend(TRANSPORTS.map(|transport| Case {
                transport,
                nodes,
                steps,
            }));
        }
    }
    cases
}

/// Takes the cases in turn, again and again, so that a change in the machine's load hits all alike.
fn measure(cases: &[Case], repeats: u32, folder: &Path) -> Result<Vec<Measured>, Failure> {
    let mut runs = vec![Vec::new(); cases.len()];
    for repeat in 1..=repeats {
        say!("timing {} cases, round {repeat} of {repeats}", cases.len());
        for (&case, runs) in cases.iter().zip(&mut runs) {
            runs.push(ring(case, folder)?);
        }
    }
    let medians = |runs: Vec<[f64; FIGURES.len()]>| {
        std::array::from_fn(|figure| median(runs.iter().map(|run| run[figure]).collect()))
    };
    let medians = runs.into_iter().map(medians);
    Ok(cases.iter().copied().zip(medians).collect())
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// Runs the command that users call, with its result recorded, and one ack for each step.
fn ring(case: Case, folder: &Path) -> Result<[f64; FIGURES.len()], Failure> {
    let (transport, nodes, steps) = (case.transport, case.nodes, case.steps);
    let stop = f64::from(steps) * STEP;
    let flags =
        format!("--transport={transport} --nodes={nodes} --step-size={STEP} --stop-time={stop:.1}");
    let mut command = Command::new(std::env::current_exe()?);
    command
        .arg("ring")
        .args(flags.split(' '))
        .args(["--output-file=result.csv", "--timings-file=timings.csv"]);
    let began = Instant::now();
    let output = command.current_dir(folder).stdin(Stdio::null()).output()?;
    let total = began.elapsed().as_secs_f64();
    if !output.status.success() {
        return Err(Failure::run(format!(
            "`ring {flags}` failed:\n{}",
            String::from_utf8_lossy(&output.stderr).trim_end()
        )));
    }
    let timings = Table::read(&folder.join("timings.csv"))?;
    let of_rank_1 = |name| numbers(&timings, name).map(|all| *all.first().unwrap_or(&f64::NAN));
    let (stepping, per_hop) = (of_rank_1("stepping")?, 1e6 / f64::from(nodes));
    let mean_cycle = stepping / f64::from(steps);
    Ok([
        of_rank_1("setup")? * 1e3,
        stepping * 1e3,
        total * 1e3,
        mean_cycle * per_hop,
        of_rank_1("lap_median")? * per_hop,
        of_rank_1("lap_p99")? * per_hop,
    ])
}

fn table(measured: &[Measured]) -> String {
    let mut text = format!("transport,nodes,steps,{}\n", FIGURES.join(","));
    for (case, figures) in measured {
        let (transport, nodes, steps) = (label(case.transport), case.nodes, case.steps);
        let figures = figures.map(|figure| format!("{figure:.3}")).join(",");
        let _ = writeln!(text, "{transport},{nodes},{steps},{figures}");
    }
    text
}

/// How many times as long the mock takes as DDS: above 1, DDS is the faster.
fn ratios(grid: &[Measured], steady: &[Measured]) -> String {
    let mut text = String::from(
        "measure,least_mock_hla_over_dds,median_mock_hla_over_dds,faster,paper_least_hla_over_dds\n",
    );
    for (name, measured, figure) in [
        ("total time on the grid", grid, TOTAL),
        ("stepping time on the grid", grid, STEPPING),
        ("hop in the steady run", steady, HOP),
    ] {
        let of = |transport| {
            measured
                .iter()
                .filter(move |(case, _)| case.transport == transport)
                .map(|(_, figures)| figures[figure])
        };
        let ratios: Vec<f64> = of(Transport::Hla)
            .zip(of(Transport::Dds))
            .map(|(hla, dds)| hla / dds)
            .collect();
        let least = ratios.iter().copied().fold(f64::INFINITY, f64::min);
        let median = median(ratios);
        let faster = match median >= 1.0 {
            true => label(Transport::Dds),
            false => label(Transport::Hla),
        };
        let _ = writeln!(text, "{name},{least:.2},{median:.2},{faster},{PAPER_RATIO}");
    }
    text
}
