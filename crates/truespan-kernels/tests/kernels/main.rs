//! Each kernel that this CPU has, against plain loops.

mod int8;
mod products;

use proptest::test_runner::{Config, RngSeed};

/// The harness hides what a passing test prints, so this writes past it.
#[test]
fn each_kernel_is_tested_or_named_as_skipped() {
    use std::io::Write;
    let lists = [
        (
            "f32",
            format!("{:?}", truespan_kernels::Isa::available()),
            &["Portable", "Neon", "Avx2", "Avx512"][..],
        ),
        (
            "bf16",
            format!("{:?}", truespan_kernels::bf16::Kernel::available()),
            &["Portable", "Avx2", "Avx512", "Amx"],
        ),
        (
            "int8",
            format!("{:?}", truespan_kernels::int8::Kernel::available()),
            &["Portable", "NeonDot", "Avx2", "AvxVnni", "Avx512", "Avx512Vnni", "Amx"],
        ),
    ];
    for (dtype, available, all) in lists {
        let skipped: Vec<_> = all.iter().filter(|name| !available.contains(&format!("({name})"))).collect();
        assert_eq!(
            all.len() - skipped.len(),
            available.split(',').count(),
            "a kernel is not listed here: {available}"
        );
        for name in skipped {
            writeln!(std::io::stderr(), "SKIPPED: the {dtype} kernel {name}, which this CPU lacks").unwrap();
        }
    }
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
