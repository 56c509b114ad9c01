//! The solver against closed forms.

use std::sync::{Arc, Mutex};

use fmi_master_solver::{
    Advanced, Equations, Error, Evaluated, Newton, Outlook, Problem, Refusal, Solver, Unsolved,
};

/// The time, the states, and a discrete value that events may change.
type Function = fn(f64, &[f64], f64, &mut [f64]) -> Evaluated;
type Indicator = fn(f64, &[f64], f64) -> f64;
type Directional = fn(&[f64], &mut [f64]);

#[derive(Clone)]
struct Toy {
    initial: Vec<f64>,
    nominal: f64,
    derivatives: Function,
    indicator: Option<Indicator>,
    directional: Option<Directional>,
    event: fn(f64, &mut [f64], &mut f64) -> Outlook,
    dependencies: Option<Vec<Vec<usize>>>,
    mode: f64,
    event_times: Vec<f64>,
    completed: f64,
    evaluations: usize,
    products: usize,
}

fn toy(initial: &[f64], derivatives: Function) -> Toy {
    Toy {
        initial: initial.to_vec(),
        nominal: 1.0,
        derivatives,
        indicator: None,
        directional: None,
        event: |_, _, _| Outlook::default(),
        dependencies: None,
        mode: 0.0,
        event_times: Vec::new(),
        completed: f64::NEG_INFINITY,
        evaluations: 0,
        products: 0,
    }
}

impl Equations for Toy {
    fn derivatives(&mut self, time: f64, states: &[f64], out: &mut [f64]) -> Evaluated {
        assert!(time >= self.completed, "{time} is behind a completed step");
        self.evaluations += 1;
        (self.derivatives)(time, states, self.mode, out)
    }

    fn indicators(&mut self, time: f64, states: &[f64], out: &mut [f64]) -> Evaluated {
        assert!(time >= self.completed, "{time} is behind a completed step");
        out[0] = self.indicator.unwrap()(time, states, self.mode);
        Ok(())
    }

    fn directional_derivatives(
        &mut self,
        _: f64,
        _: &[f64],
        seed: &[f64],
        product: &mut [f64],
    ) -> Evaluated<bool> {
        self.products += 1;
        Ok(self.directional.map(|it| it(seed, product)).is_some())
    }

    fn complete_step(&mut self, time: f64, _: &[f64]) -> Evaluated<bool> {
        self.completed = time;
        Ok(false)
    }

    fn handle_event(
        &mut self,
        time: f64,
        x: &mut [f64],
        nominals: &mut [f64],
    ) -> Evaluated<Outlook> {
        if self.event_times.is_empty() {
            x.copy_from_slice(&self.initial);
        }
        nominals.fill(self.nominal);
        self.event_times.push(time);
        Ok((self.event)(time, x, &mut self.mode))
    }
}

struct Run {
    toy: Arc<Mutex<Toy>>,
    solver: Solver,
    times: Vec<f64>,
}

impl Run {
    fn new(toy: Toy, (start, stop): (f64, f64), rows: usize) -> Run {
        let interval = (stop - start) / rows as f64;
        let problem = Problem {
            states: toy.initial.len(),
            indicators: toy.indicator.iter().len(),
            dependencies: toy.dependencies.clone(),
            tolerance: 1e-6,
            is_euler: false,
            start,
            stop,
            interval,
            slack: 1e-6 * interval,
        };
        let toy = Arc::new(Mutex::new(toy));
        let mut solver = Solver::new(toy.clone(), problem);
        solver.start().unwrap();
        let time = |row| start + (stop - start) * row as f64 / rows as f64;
        let times = (1..=rows).map(time).collect();
        Run { toy, solver, times }
    }

    /// The largest error of the first state.
    fn error(&mut self, exact: impl Fn(f64) -> f64) -> Result<f64, Error> {
        let mut worst = 0.0f64;
        for &time in &self.times {
            assert_eq!(self.solver.advance(time, true)?, Advanced::Reached);
            worst = worst.max((self.solver.states()[0] - exact(time)).abs());
        }
        Ok(worst)
    }

    fn toy(&self) -> Toy {
        self.toy.lock().unwrap().clone()
    }
}

fn give(out: &mut [f64], values: &[f64]) -> Evaluated {
    out.copy_from_slice(values);
    Ok(())
}

/// Its solution is cos t.
fn stiff() -> Toy {
    toy(&[1.0], |t, x, _, out| {
        give(out, &[-1e6 * (x[0] - t.cos()) - t.sin()])
    })
}

fn ball() -> Toy {
    Toy {
        indicator: Some(|_, x, _| x[0]),
        event: |_, x, _| {
            if x[0] <= 0.0 && x[1] < 0.0 {
                x[1] *= -0.5;
            }
            Outlook::default()
        },
        ..toy(&[1.0, 0.0], |_, x, _, out| give(out, &[x[1], -2.0]))
    }
}

#[test]
fn an_oscillator_keeps_to_the_tolerance_at_any_start_time() {
    for (start, bound) in [(0.0, 1e-6), (-7.0, 1e-6), (1.7e9, 2e-6)] {
        let toy = toy(&[1.0, 0.0], |_, x, _, out| give(out, &[x[1], -x[0]]));
        let mut run = Run::new(toy, (start, start + 20.0), 20);
        let error = run.error(|t| (t - start).cos()).unwrap();
        assert!(error < bound, "{error}");
        assert!(run.toy().evaluations < 1500, "{}", run.toy().evaluations);
    }
}

#[test]
fn a_stiff_equation_takes_few_steps() {
    let mut run = Run::new(stiff(), (0.0, 10.0), 100);
    assert!(run.error(f64::cos).unwrap() < 1e-6);
    assert!(run.toy().evaluations < 1000, "{}", run.toy().evaluations);
}

#[test]
fn a_small_state_is_solved_to_its_nominal_value() {
    let toy = Toy {
        nominal: 1e-12,
        ..toy(&[1e-12, 0.0], |_, x, _, out| {
            give(out, &[30.0 * x[1], -30.0 * x[0]])
        })
    };
    let error = Run::new(toy, (0.0, 1.0), 2).error(|t| 1e-12 * (30.0 * t).cos());
    assert!(error.unwrap() < 2e-18, "{error:?}");
}

#[test]
fn heat_conduction_is_cheap_whether_its_sparsity_is_given_missing_or_wrong() {
    const CELLS: usize = 200;
    const RATE: f64 = 1e4;
    let angle = std::f64::consts::PI / (CELLS + 1) as f64;
    let initial = Vec::from_iter((1..=CELLS).map(|cell| (angle * cell as f64).sin()));
    let banded = (0..CELLS).map(|i| Vec::from_iter(i.saturating_sub(1)..CELLS.min(i + 2)));
    let wrong = vec![Vec::new(); CELLS];
    for (dependencies, most) in [
        (Some(banded.collect()), 600),
        (None, 800),
        (Some(wrong), 3000),
    ] {
        let rod = toy(&initial, |_, x, _, out| {
            let at = |i: usize| x.get(i).copied().unwrap_or(0.0);
            for (i, out) in out.iter_mut().enumerate() {
                *out = RATE * (at(i.wrapping_sub(1)) - 2.0 * x[i] + at(i + 1));
            }
            Ok(())
        });
        let mut run = Run::new(
            Toy {
                dependencies,
                ..rod
            },
            (0.0, 1.0),
            10,
        );
        let decay = 2.0 * RATE * (1.0 - angle.cos());
        let error = run.error(|t| initial[0] * (-decay * t).exp()).unwrap();
        assert!(error < 1e-7, "{error}");
        assert!(run.toy().evaluations < most, "{}", run.toy().evaluations);
    }
}

#[test]
fn directional_derivatives_are_used_only_if_they_are_right() {
    let right: fn(&[f64], &mut [f64]) = |seed, out| out[0] = -1e6 * seed[0];
    let wrong: fn(&[f64], &mut [f64]) = |seed, out| out[0] = -1e15 * seed[0];
    for (directional, is_used) in [(right, true), (wrong, false)] {
        let directional = Some(directional);
        let mut run = Run::new(
            Toy {
                directional,
                ..stiff()
            },
            (0.0, 10.0),
            100,
        );
        assert!(run.error(f64::cos).unwrap() < 1e-6);
        assert_eq!(run.toy().products > 1, is_used);
    }
}

#[test]
fn a_ball_bounces_at_the_exact_times_and_its_endless_bouncing_is_an_error() {
    let mut run = Run::new(ball(), (0.0, 4.0), 8);
    let chattering = Error::Chattering { indicator: Some(0) };
    assert_eq!(run.error(|_| 0.0), Err(chattering));
    assert!((run.solver.time() - 3.0).abs() < 1e-9);
    let times = run.toy().event_times;
    for bounce in 0..25 {
        let exact = 3.0 - 2.0 * 0.5f64.powi(bounce);
        assert!(
            times.iter().any(|time| (time - exact).abs() < 1e-12),
            "{exact}"
        );
    }
}

#[test]
fn a_sliding_mode_is_chattering_and_a_pole_is_no_solution() {
    let relay = Toy {
        indicator: Some(|_, x, mode| x[0] + 1e-10 * mode),
        event: |_, x, mode| {
            *mode = if x[0] + 1e-10 * *mode > 0.0 {
                1.0
            } else {
                -1.0
            };
            Outlook::default()
        },
        ..toy(&[1.0], |_, _, mode, out| give(out, &[-mode]))
    };
    let found = Run::new(relay, (0.0, 2.0), 20).error(|_| 0.0);
    assert_eq!(found, Err(Error::Chattering { indicator: Some(0) }));

    let pole = toy(&[0.0, 1.0], |_, x, _, out| give(out, &[1.0, x[1] * x[1]]));
    let mut run = Run::new(pole, (0.0, 2.0), 3);
    let found = run.error(|_| 0.0).unwrap_err();
    assert!(matches!(
        found,
        Error::NotFinite { state: 1 } | Error::Stalled { state: 1 }
    ));
    assert!((run.solver.time() - 1.0).abs() < 1e-5);
}

#[test]
fn an_event_on_a_grid_point_belongs_to_that_row() {
    let clock = Toy {
        event: |time, _, ticks| {
            *ticks += 1.0;
            Outlook {
                next_time: Some(time + 0.1),
                ..Outlook::default()
            }
        },
        ..toy(&[], |_, _, _, _| Ok(()))
    };
    let threshold = Toy {
        indicator: Some(|time, _, ticks| time - 0.1 * ticks),
        event: |_, _, ticks| {
            *ticks += 1.0;
            Outlook::default()
        },
        ..clock.clone()
    };
    for (toy, may_look_ahead) in [
        (&clock, true),
        (&clock, false),
        (&threshold, true),
        (&threshold, false),
    ] {
        let Toy {
            initial,
            derivatives,
            ..
        } = stiff();
        let with_states = Toy {
            initial,
            derivatives,
            ..toy.clone()
        };
        for toy in [toy.clone(), with_states] {
            let mut run = Run::new(toy, (0.0, 10.0), 100);
            for (row, &time) in run.times.iter().enumerate() {
                run.solver.advance(time, may_look_ahead).unwrap();
                assert_eq!(run.toy().mode, row as f64 + 2.0, "at {time}");
            }
        }
    }
}

#[test]
fn a_discard_shortens_the_step_until_nothing_helps() {
    let decay = toy(&[1.0], |_, x, _, out| match x[0] < 0.0 {
        true => Err(Refusal::Discarded),
        false => give(out, &[-50.0 * x[0]]),
    });
    let error = Run::new(decay, (0.0, 2.0), 4).error(|t| (-50.0 * t).exp());
    assert!(error.unwrap() < 1e-7);

    let wall = toy(&[0.0], |t, _, _, out| match t > 0.7 {
        true => Err(Refusal::Discarded),
        false => give(out, &[1.0]),
    });
    let mut run = Run::new(wall, (0.0, 2.0), 4);
    assert_eq!(run.error(|t| t), Err(Error::Refused));
    assert!((run.solver.time() - 0.7).abs() < 1e-12);
}

#[test]
fn an_input_cuts_a_step_short() {
    for rate in [1.0, 1e5] {
        let follow: Function = |_, x, input, out| give(out, &[x[1] * (input - x[0]), 0.0]);
        let mut run = Run::new(toy(&[0.0, rate], follow), (0.0, 1.0), 50);
        let mut exact = 0.0;
        for (row, &time) in run.times.iter().enumerate() {
            let input = (row / 3) as f64;
            if row % 3 == 0 {
                run.toy.lock().unwrap().mode = input;
                run.solver.interrupt().unwrap();
            }
            run.solver.advance(time, true).unwrap();
            exact = input + (exact - input) * (-rate * 0.02).exp();
            assert!((run.solver.states()[0] - exact).abs() <= 1e-6 * input);
        }
    }
}

#[test]
fn a_restored_solver_goes_on_exactly_as_the_saved_one() {
    for toy in [ball(), stiff()] {
        let mut run = Run::new(toy, (0.0, 2.9), 29);
        run.solver.advance(0.7, true).unwrap();
        let (snapshot, saved) = (run.solver.save().unwrap(), run.toy());
        run.solver.advance(2.9, true).unwrap();
        let first = run.solver.states().to_vec();
        *run.toy.lock().unwrap() = saved;
        run.solver.restore(&snapshot).unwrap();
        run.solver.advance(2.9, true).unwrap();
        assert_eq!(run.solver.states(), first);
    }
}

#[test]
fn newton_solves_loops_that_iteration_cannot() {
    let solve = |guess: f64, rule: fn(f64) -> f64| {
        let mut newton = Newton::new(vec![guess, 0.0], vec![1.0; 2]);
        let solved = newton.solve(|u, out| give(out, &[rule(u[1]), u[0]]));
        solved.map(|()| newton.values[0])
    };
    let is_near = |found: Result<f64, Unsolved>, exact: f64, bound: f64| {
        assert!(
            (found.unwrap() / exact - 1.0).abs() < bound,
            "{found:?} is not {exact}"
        );
    };
    is_near(solve(0.0, |u| 1.0 - 1e3 * u), 1.0 / 1001.0, 1e-12);
    is_near(solve(0.0, |u| 1e12 - 3.0 * u), 2.5e11, 1e-12);
    is_near(solve(0.0, |u| 10.0 - u * u * u), 2.0, 1e-12);
    is_near(solve(0.0, |u| u - (u - 9.0).atan()), 9.0, 1e-12);
    is_near(
        solve(0.0, |u| f64::from(1.0 - 2.0 * u as f32)),
        1.0 / 3.0,
        1e-6,
    );
    assert_eq!(solve(0.0, |u| u + 1.0), Err(Unsolved::Diverged));
    assert_eq!(solve(0.0, |u| u + 1.0 + u * u), Err(Unsolved::Diverged));
}
