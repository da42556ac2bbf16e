//! Spends its time two calls deep.

#[inline(never)]
fn hot_work(rounds: usize) -> usize {
    (0..rounds).fold(0, |x, i| x.wrapping_mul(1664525) ^ i)
}

fn main() {
    println!("{}", hot_work(150_000_000 + std::env::args().count()));
}
