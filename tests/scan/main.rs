//! The scan on a simulated fabric with a virtual clock.

mod broken;
mod changing;
mod patience;
mod properties;
mod starts;
mod strain;
mod truth;
