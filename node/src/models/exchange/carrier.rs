//! Carries values between the members of a group, and solves their algebraic loops.

use fmi_sim::exchange::Transfer;
use fmi_sim::sources::Source;
use fmi_sim::{Fault, Key, Values};
use fmi_solver::{Newton, Refusal, Unsolved};
use serde::{Deserialize, Serialize};

use super::member::Member;
use super::part::{Give, Take};

/// A value that is read again may differ by this share, or by this much, from an inner solver.
const NOISE: f64 = 1e-5;

/// Variables of one member, and for each lane what ties them to the slots.
struct Batch<T> {
    member: usize,
    list: usize,
    keys: Vec<Key>,
    values: Values,
    numbers: Vec<T>,
    texts: Vec<T>,
}

impl<T> Batch<T> {
    fn new((member, ties): (usize, Vec<(Key, T)>), members: &mut [Member]) -> Result<Self, Fault> {
        let keys = Vec::from_iter(ties.iter().map(|(key, _)| *key));
        let (texts, numbers): (Vec<_>, _) = ties.into_iter().partition(|(key, _)| key.is_text());
        let [numbers, texts] = [numbers, texts].map(|it| it.into_iter().map(|it| it.1).collect());
        Ok(Batch {
            member,
            list: members[member].list(&keys)?,
            values: Values::for_keys(&keys),
            keys,
            numbers,
            texts,
        })
    }
}

impl Batch<Source> {
    /// Takes its values from the slots, and returns whether any has changed.
    #[inline]
    fn gather(&mut self, slots: &Values) -> bool {
        let mut has_changed = false;
        for (number, source) in self.values.numbers.iter_mut().zip(&self.numbers) {
            let new = source.number(&slots.numbers);
            has_changed |= std::mem::replace(number, new).to_bits() != new.to_bits();
        }
        for (text, source) in self.values.texts.iter_mut().zip(&self.texts) {
            if let Source::Slot(slot) = source
                && *text != slots.texts[*slot as usize]
            {
                text.clone_from(&slots.texts[*slot as usize]);
                has_changed = true;
            }
        }
        has_changed
    }

    #[inline]
    fn set(&self, members: &mut [Member]) -> Result<(), Fault> {
        members[self.member].give_values(Give::Set(self.list), &self.values)
    }
}

/// What a carrier has written last, and the solution of its loop.
#[derive(Clone, Serialize, Deserialize)]
pub struct Carried(Vec<Values>, Vec<f64>);

pub struct Carrier {
    reads: Vec<Batch<u32>>,
    writes: Vec<Batch<Source>>,
    newton: Option<Newton>,
    name: String,
}

impl Carrier {
    pub fn new(transfer: Transfer, members: &mut [Member]) -> Result<Carrier, Fault> {
        let reads = transfer.reads.into_iter().map(|it| Batch::new(it, members));
        let reads = Result::from_iter(reads)?;
        let writes = transfer.writes.into_iter();
        Ok(Carrier {
            reads,
            writes: Result::from_iter(writes.map(|it| Batch::new(it, members)))?,
            newton: (transfer.algebraic_loop).map(|it| Newton::new(it.guess, it.nominals)),
            name: transfer.name,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.writes.is_empty()
    }

    pub fn reads_any(&self, member: usize, keys: &[Key]) -> bool {
        let mut own = self.reads.iter().filter(|batch| batch.member == member);
        own.any(|batch| batch.keys.iter().any(|key| keys.contains(key)))
    }

    /// Each input that it writes, with its member. They are all numbers, or the source is wrong.
    pub fn targets(&self) -> impl Iterator<Item = (usize, Key, &Source)> {
        self.writes.iter().flat_map(|batch| {
            let ties = batch.keys.iter().zip(&batch.numbers);
            ties.map(|(key, source)| (batch.member, *key, source))
        })
    }

    #[inline]
    pub fn read(&mut self, members: &mut [Member], slots: &mut Values) -> Result<(), Fault> {
        read(&mut self.reads, members, slots)
    }

    /// Has the loop start from what the slots hold.
    pub fn guess_from(&mut self, slots: &Values) {
        let guess = Vec::from_iter(self.targets().map(|it| it.2.number(&slots.numbers)));
        if let Some(newton) = &mut self.newton {
            newton.values = guess;
        }
    }

    /// For continuous inputs.
    #[inline]
    pub fn carry(&mut self, members: &mut [Member], slots: &mut Values) -> Result<(), Fault> {
        if self.newton.is_some() {
            return self.solve(members, slots);
        }
        self.read(members, slots)?;
        for batch in &mut self.writes {
            batch.gather(slots);
            batch.set(members)?;
        }
        Ok(())
    }

    /// For discrete inputs. A change is an event, and so is everything if `is_first`.
    pub fn carry_changes(
        &mut self,
        members: &mut [Member],
        slots: &mut Values,
        is_first: bool,
    ) -> Result<(), Fault> {
        self.read(members, slots)?;
        for batch in &mut self.writes {
            if batch.gather(slots) || is_first {
                members[batch.member].enter_event_mode()?;
                batch.set(members)?;
            }
        }
        Ok(())
    }

    fn solve(&mut self, members: &mut [Member], slots: &mut Values) -> Result<(), Fault> {
        let Some(newton) = &mut self.newton else {
            return Ok(());
        };
        let mut go_round = |given: &[f64], found: &mut [f64]| {
            let mut rest = given;
            for batch in &mut self.writes {
                let own;
                (own, rest) = rest.split_at(batch.numbers.len());
                batch.values.numbers.copy_from_slice(own);
                batch.set(members)?;
            }
            read(&mut self.reads, members, slots)?;
            let sources = self.writes.iter().flat_map(|batch| &batch.numbers);
            for (found, source) in found.iter_mut().zip(sources) {
                *found = source.number(&slots.numbers);
            }
            Ok(())
        };
        let mut latest = Fault::default();
        let solved = newton.solve(|given, found| {
            go_round(given, found).map_err(|fault| refusal(fault, &mut latest))
        });
        solved.map_err(|unsolved| match unsolved {
            Unsolved::Refused(_) => latest,
            Unsolved::Diverged => Fault {
                is_discard: true,
                model: Some(members[self.writes[0].member].index),
                ..Fault::new(format!(
                    "Newton's method finds no solution of the algebraic loop {}\n  \
                     give its inputs start values near the solution, or break the loop with a state",
                    self.name
                ))
            },
        })
    }

    /// Fails if a source has changed since it was read. Its FMU then depends on an input that was
    /// set later, and has not said so.
    pub fn verify(&mut self, members: &mut [Member], slots: &Values) -> Result<(), Fault> {
        for batch in &mut self.reads {
            let member = &mut members[batch.member];
            member.take_values(Take::Get(batch.list), &mut batch.values)?;
            let has_moved = |(&now, &slot): (&f64, &u32)| {
                (now - slots.numbers[slot as usize]).abs() > NOISE * now.abs().max(1.0)
            };
            let mut values = batch.values.numbers.iter().zip(&batch.numbers);
            if let Some(position) = values.position(has_moved) {
                return Err(Fault {
                    variable: Some(batch.keys[position]),
                    model: Some(member.index),
                    ..Fault::new(
                        "depends directly on an input, which its model description denies\n  \
                         export the FMU again, or correct the dependencies in its ModelStructure",
                    )
                });
            }
        }
        Ok(())
    }

    /// It forgets all that this does not hold.
    pub fn save(&mut self) -> Carried {
        let written = self.writes.iter().map(|batch| batch.values.clone());
        let solution = self.newton.as_mut().map(|newton| {
            newton.forget();
            newton.values.clone()
        });
        Carried(written.collect(), solution.unwrap_or_default())
    }

    pub fn restore(&mut self, Carried(written, solution): &Carried) {
        for (batch, values) in self.writes.iter_mut().zip(written) {
            batch.values.clone_from(values);
        }
        if let Some(newton) = &mut self.newton {
            newton.forget();
            newton.values.clone_from(solution);
        }
    }
}

#[inline]
fn read(
    batches: &mut [Batch<u32>],
    members: &mut [Member],
    slots: &mut Values,
) -> Result<(), Fault> {
    for batch in batches {
        members[batch.member].take_values(Take::Get(batch.list), &mut batch.values)?;
        for (&number, &slot) in batch.values.numbers.iter().zip(&batch.numbers) {
            slots.numbers[slot as usize] = number;
        }
        for (text, &slot) in batch.values.texts.iter().zip(&batch.texts) {
            slots.texts[slot as usize].clone_from(text);
        }
    }
    Ok(())
}

/// What the solver is told of a fault, which is kept as `latest`.
#[cold]
pub fn refusal(fault: Fault, latest: &mut Fault) -> Refusal {
    *latest = fault;
    match latest.is_discard {
        true => Refusal::Discarded,
        false => Refusal::Failed,
    }
}
