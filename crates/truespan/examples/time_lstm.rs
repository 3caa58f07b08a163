//! Prints the seconds of each pass of the fused LSTM, for `benchmarks/lstm.py`.

use truespan_nn::{Device, timing};

/// The binary's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let numbers: Vec<usize> =
        std::env::args().skip(1).map(|number| number.parse()).collect::<Result<_, _>>()?;
    let [sequences, length, inputs, width, turns] = numbers[..] else {
        return Err("give the sequences, their length, the inputs, the width and the turns".into());
    };
    for time in timing::bi_lstm(&Device::cpu(), [sequences, length, inputs, width], turns)? {
        println!("{}", time.as_secs_f64());
    }
    Ok(())
}
