//! Random systems of `mixer` models, and the plain loop that says what they must give.

use fastrand::Rng;
use fmi_sys::Value;

/// A mixer's outputs. Its inputs have these names too, followed by 1 or 2.
pub const SIGNALS: [&str; 5] = ["real", "integer", "boolean", "string", "level"];
type Signals = [Value; 5];

/// The rule in `docs/examples.md`.
#[derive(Clone)]
pub struct Mixer {
    pub inputs: [Signals; 2],
    pub outputs: Signals,
    sum: i32,
    flag: bool,
}

impl Mixer {
    fn new(seed: i32) -> Mixer {
        use Value::*;
        let start = [
            Real(0.0),
            Integer(0),
            Boolean(false),
            String("".into()),
            Integer(1),
        ];
        Mixer {
            inputs: [start.clone(), start.clone()],
            outputs: start,
            sum: seed,
            flag: false,
        }
    }

    fn parts(signals: &Signals) -> (f64, i32, bool, String, i32) {
        use Value::*;
        match signals.clone() {
            [Real(a), Integer(b), Boolean(c), String(d), Integer(e)] => (a, b, c, d, e),
            other => panic!("wrong types: {other:?}"),
        }
    }

    fn feed_through(&mut self) {
        let (_, integer, boolean, ..) = Mixer::parts(&self.inputs[0]);
        self.outputs[1] = Value::Integer((self.sum + integer) % 1000);
        self.outputs[2] = Value::Boolean(self.flag != boolean);
    }

    pub fn step(&mut self, size: f64) {
        let [one, two, own] = [&self.inputs[0], &self.inputs[1], &self.outputs].map(Mixer::parts);
        self.sum = (3 * self.sum + two.1 + 1) % 1000;
        self.flag = self.flag == two.2;
        self.outputs[0] = Value::Real(0.5 * own.0 + 0.25 * one.0 - 0.125 * two.0 + size);
        self.outputs[3] = Value::String(format!(
            "{:.8}",
            format!("{}{}{}", self.sum % 10, one.3, two.3)
        ));
        self.outputs[4] = Value::Integer((own.4 + one.4 + 2 * two.4) % 3 + 1);
        self.feed_through();
    }
}

struct Link {
    from: usize,
    to: usize,
    signal: usize,
    input: usize,
    gain_and_offset: Option<(f64, f64)>,
}

impl Link {
    fn carry(&self, source: &Signals) -> Value {
        match (&source[self.signal], self.gain_and_offset) {
            (Value::Real(real), Some((gain, offset))) => Value::Real(real * gain + offset),
            (value, _) => value.clone(),
        }
    }
}

/// Its base step is 0.1 s.
pub struct Case {
    multiples: Vec<u64>,
    seeds: Vec<i32>,
    nodes: Vec<Option<usize>>,
    links: Vec<Link>,
    is_gauss_seidel: bool,
    steps: u64,
    stop: f64,
    steps_per_row: u64,
}

impl Case {
    /// Up to seven models. `node` chooses a model's node, if it is to name one.
    pub fn random(random: &mut Rng, node: fn(&mut Rng) -> Option<usize>) -> Case {
        let models = random.usize(2..8);
        let mut depth: Vec<usize> = (0..models).collect();
        random.shuffle(&mut depth);
        let (density, has_loops) = (random.f64() * 0.6, random.u8(..3) > 0);
        let mut links = Vec::new();
        for (to, port) in (0..models).flat_map(|to| (0..10).map(move |port| (to, port))) {
            let (from, signal, input) = (random.usize(..models), port / 2, port % 2);
            // A loop of direct feedthrough would never settle.
            let may_loop = has_loops && !matches!((signal, input), (1 | 2, 0));
            if random.f64() < density && (may_loop || depth[from] < depth[to]) {
                let gain_and_offset = (signal == 0 && random.bool())
                    .then(|| (random.f64() * 2.0 - 1.0, random.f64()));
                links.push(Link {
                    from,
                    to,
                    signal,
                    input,
                    gain_and_offset,
                });
            }
        }
        let (steps, longest) = (random.u64(20..50), [1, 2, 4, 6][random.usize(..4)]);
        Case {
            multiples: (0..models).map(|_| random.u64(1..=longest)).collect(),
            seeds: (0..models).map(|_| random.i32(0..1000)).collect(),
            nodes: (0..models).map(|_| node(random)).collect(),
            links,
            is_gauss_seidel: random.bool(),
            steps,
            stop: (steps * 10 - [0, 0, 3][random.usize(..3)]) as f64 / 100.0,
            steps_per_row: [1, 1, 3][random.usize(..3)],
        }
    }

    /// The system file, whose FMU is `model.fmu`.
    pub fn toml(&self) -> String {
        let algorithm = if self.is_gauss_seidel {
            "gauss-seidel"
        } else {
            "jacobi"
        };
        let (stop, interval) = (self.stop, self.steps_per_row);
        let mut text = format!(
            "[experiment]\nstep-size = 0.1\nstop-time = {stop}\noutput-interval = 0.{interval}\nalgorithm = '{algorithm}'\n"
        );
        for (model, node) in self.nodes.iter().enumerate() {
            let (multiple, seed) = (self.multiples[model], self.seeds[model]);
            text += &format!(
                "[models.m{model}]\nfmu = 'model.fmu'\nstep-size = 0.{multiple}\nstart-values.seed = {seed}\n"
            );
            text.extend(node.map(|node| format!("node = 'n{node}'\n")));
        }
        for Link {
            from,
            to,
            signal,
            input,
            gain_and_offset,
        } in &self.links
        {
            let (signal, input) = (SIGNALS[*signal], input + 1);
            text += &format!(
                "[[connections]]\nfrom = 'm{from}.{signal}'\nto = 'm{to}.{signal}{input}'\n"
            );
            text.extend(
                gain_and_offset.map(|(gain, offset)| format!("gain = {gain}\noffset = {offset}\n")),
            );
        }
        text
    }

    /// The models after initialization.
    pub fn initialized(&self) -> Vec<Mixer> {
        let mut mixers: Vec<Mixer> = self.seeds.iter().map(|&seed| Mixer::new(seed)).collect();
        for _ in 0..=mixers.len() {
            mixers.iter_mut().for_each(Mixer::feed_through);
            for link in &self.links {
                mixers[link.to].inputs[link.input][link.signal] =
                    link.carry(&mixers[link.from].outputs);
            }
        }
        mixers
    }

    /// Sources first, and a loop in the order of the file: by how many models lead to each.
    fn order(&self) -> Vec<usize> {
        let mut upstream: Vec<u32> = (0..self.seeds.len()).map(|model| 1 << model).collect();
        for link in self
            .links
            .iter()
            .cycle()
            .take(self.links.len() * upstream.len())
        {
            upstream[link.to] |= upstream[link.from];
        }
        let mut order: Vec<usize> = (0..upstream.len()).collect();
        order.sort_by_key(|&model| upstream[model].count_ones());
        order
    }

    /// Each row's time, and every output of every model.
    pub fn rows(&self) -> Vec<(f64, Vec<Value>)> {
        let time = |point: u64| (point as f64 / 10.0).min(self.stop);
        let (mut mixers, order) = (self.initialized(), self.order());
        let mut held: Vec<Signals> = mixers.iter().map(|mixer| mixer.outputs.clone()).collect();
        let mut rows = vec![(0.0, held.concat())];
        for point in 0..self.steps {
            let before = held.clone();
            for (place, &model) in order.iter().enumerate() {
                let multiple = self.multiples[model];
                if point % multiple == 0 {
                    for link in self.links.iter().filter(|link| link.to == model) {
                        let has_stepped =
                            self.is_gauss_seidel && order[..place].contains(&link.from);
                        let source = match has_stepped {
                            true if multiple.is_multiple_of(self.multiples[link.from]) => {
                                &mixers[link.from].outputs
                            }
                            true => &held[link.from],
                            false => &before[link.from],
                        };
                        mixers[model].inputs[link.input][link.signal] = link.carry(source);
                    }
                    let is_cut = (point + multiple) as f64 / 10.0 > self.stop;
                    mixers[model].step(if is_cut {
                        self.stop - time(point)
                    } else {
                        multiple as f64 / 10.0
                    });
                }
                if (point + 1) % multiple == 0 || point + 1 == self.steps {
                    held[model] = mixers[model].outputs.clone();
                }
            }
            if (point + 1) % self.steps_per_row == 0 || point + 1 == self.steps {
                rows.push((time(point + 1), held.concat()));
            }
        }
        rows
    }
}
