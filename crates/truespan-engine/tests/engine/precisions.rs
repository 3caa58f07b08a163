use truespan_core::reader::{Query, Reader};
use truespan_engine::{Engine, Precision, WindowOptions};

use crate::{FAMILIES, engine, fixture, read};

#[test]
fn each_family_stays_near_f32_and_ignores_its_batch_mates() {
    let (question, passage, long) =
        ("Who built it?", "Oster built the mill in 1874.", "The valley is wet. ".repeat(60));
    for (family, precision) in
        FAMILIES.into_iter().flat_map(|family| [(family, Precision::Int8), (family, Precision::Bf16)])
    {
        let quantised = Engine::load_as(&fixture(family), WindowOptions::default(), 2, precision).unwrap();
        let (exact, alone) =
            (read(&engine(family), question, passage, 1), read(&quantised, question, passage, 1));
        let error = (exact.log_mass - alone.log_mass).abs();
        assert!(error > 0.0 && error < 0.1, "{family}: {error}");
        let queries = [&*long, "At sea.", passage].map(|passage| Query { question, passage });
        assert_eq!(quantised.read(&queries, 1).remove(2).unwrap(), alone);
    }
}
