//! The bouncing ball, alone and in the paper's ring.

use crate::{Rig, started};
use fmi_sys::Value::Real;

/// The heights of a closed ring after each of 100 steps of 0.1 s.
fn ring(size: usize) -> Vec<Vec<f64>> {
    let mut balls: Vec<_> = (0..size).map(|_| started("bouncingBall", &[])).collect();
    let mut height = 1.0;
    let mut hop = |ball: &mut Rig| {
        ball.set("h", Real(height));
        ball.step(0.1);
        height = ball.number("h");
        height
    };
    (0..100)
        .map(|_| balls.iter_mut().map(&mut hop).collect())
        .collect()
}

#[test]
fn it_falls_as_forward_euler_does() {
    let mut ball = started("bouncingBall", &[("g", Real(2.0)), ("h", Real(100.0))]);
    for step in 1..=50 {
        ball.step(0.1);
        let n = f64::from(10 * step);
        assert!((ball.number("h") - (100.0 - 1e-4 * n * (n - 1.0))).abs() < 1e-10);
    }
}

#[test]
fn a_ring_follows_the_rule_bit_for_bit_and_stays_above_the_floor() {
    let (mut h, mut balls) = (1.0, [(0.0, -9.81); 7]);
    let d = 0.1 / 10.0;
    for row in ring(7) {
        for ((v, a), found) in balls.iter_mut().zip(row) {
            for _ in 0..10 {
                h += d * *v;
                *v += d * *a;
                if h < 0.0 {
                    h = 0.0;
                    *v *= -0.7;
                    if *v < 0.001 {
                        (*v, *a) = (0.0, 0.0);
                    }
                }
            }
            assert!(found == h && found >= 0.0);
        }
    }
}

#[test]
fn a_ball_that_does_not_rebound_comes_to_rest() {
    let mut ball = started("bouncingBall", &[("e", Real(0.0))]);
    (0..10).for_each(|_| ball.step(0.1));
    assert_eq!(["h", "v", "der(v)"].map(|name| ball.number(name)), [0.0; 3]);
}
