use truespan_engine::{Precision, Tracer};
use truespan_nn::bert::{Bert, Constraints, DistilSettings, EscSettings, Original, Scope, SpanObjective};
use truespan_nn::{Device, Guide, OptimiserSettings, Row, Trainer};

use crate::{Golden, bert, distance, engine, fixture};

fn traced() -> Original {
    Original::Traced(Tracer::load(&fixture("models/bert"), 1, Precision::F32).unwrap().into())
}

#[test]
fn losses_and_gradients_equal_pytorch() {
    let (golden, engine) = (Golden::load(), engine("bert"));
    let esc = EscSettings { sigma: 1.0, lambda: 2.0, layers: 2, ..EscSettings::default() };
    let distil = DistilSettings { weight: 0.75, ..DistilSettings::default() };
    for device in [Device::cpu(), Device::plain_cpu()] {
        let (model, trainer) = bert(&device);
        let span = || SpanObjective::new(&model, 0.0);
        let with = |settings| span().with_esc(settings, 0..2, engine.pipeline.text_tokens());
        for (case, objective) in [
            ("distil", span().distilling(Original::Weights(trainer.weights(0.0)), distil)),
            (
                "distil-apart",
                span().distilling(traced(), DistilSettings { null_lead: 0.5, states: 3.0, ..distil }),
            ),
            ("esc", with(esc)),
            ("esc-q-stopped", with(EscSettings { scope: Scope::Question, stop_gradient: true, ..esc })),
            (
                "semantic",
                with(EscSettings { scope: Scope::Passage, constraints: Constraints::Semantic, ..esc }),
            ),
        ] {
            let (step, gradients) = trainer.gradients(&objective, golden.rows(), 1000, 0).unwrap();
            assert!((step.loss - golden.losses[case]).abs() < 1e-4, "{case}: {step:?}");
            golden.file.assert_equals(case, &gradients);
        }
    }
}

#[test]
fn debertas_loss_and_gradients_equal_pytorch() {
    let golden = Golden::load();
    for device in [Device::cpu(), Device::plain_cpu()] {
        let (model, weights) = Bert::load(&fixture("models/deberta-v3"), &device, 0).unwrap();
        let trainer = Trainer::new(&device, weights, |_| true);
        let (step, gradients) =
            trainer.gradients(&SpanObjective::new(&model, 0.0), golden.rows(), 1000, 0).unwrap();
        assert!((step.loss - golden.losses["deberta"]).abs() < 1e-4, "{step:?}");
        golden.file.assert_equals("deberta", &gradients);
    }
}

#[test]
fn gradients_in_mixed_precision_are_near_those_in_f32() {
    let [exact, mixed] = [Device::cpu(), Device::mixed_cpu()].map(|device| {
        let (model, trainer) = bert(&device);
        let (_, gradients) =
            trainer.gradients(&SpanObjective::new(&model, 0.0), Golden::load().rows(), 1000, 0).unwrap();
        gradients.to_values().unwrap()
    });
    let length = |values: &[f32]| distance(values, &vec![0.0; values.len()]);
    for (name, exact) in &exact {
        assert!(distance(exact, &mixed[name]) < 0.05 * length(exact) + 1e-3, "{name}");
    }
    assert_ne!(exact, mixed);
}

/// The plain oracle takes each row alone, under the one loss that its guide asks for.
#[test]
fn each_row_of_a_batch_learns_from_its_own_guide() {
    let (model, trainer) = bert(&Device::cpu());
    let distilling = |weight| {
        let settings = DistilSettings { weight, null_lead: 0.5, ..DistilSettings::default() };
        SpanObjective::new(&model, 0.0).distilling(traced(), settings)
    };
    let loss = |objective: &SpanObjective<'_>, rows: Vec<Row>| {
        trainer.gradients(objective, rows, 1000, 0).unwrap().0.loss
    };
    let guides = [(Guide::Label, 0.0), (Guide::Teacher, 1.0), (Guide::Both, 0.75)];
    let (mut batch, mut expected) = (Vec::new(), 0.0);
    for (row, (guide, weight)) in Golden::load().rows().into_iter().cycle().zip(guides.repeat(2)) {
        expected += loss(&distilling(weight), vec![row.clone()]) / 6.0;
        batch.push(Row { guide, ..row });
    }
    assert!((loss(&distilling(0.75), batch) - expected).abs() < 1e-4);
}

#[test]
fn a_teacher_that_is_wrong_leaves_the_row_to_its_label() {
    let (model, trainer) = bert(&Device::cpu());
    let settings = DistilSettings { weight: 1.0, only_when_right: true, ..DistilSettings::default() };
    let objective = SpanObjective::new(&model, 0.0).distilling(traced(), settings);
    let row = Golden::load().rows().into_iter().find(|row| row.answer != [0, 0]).unwrap();
    let row = Row { added: 0..0, ..row };
    for (sure_of, is_taught) in [(1 + row.answer[0] - row.sequence.passage.start, true), (0, false)] {
        let taught =
            (0..=row.sequence.passage.len()).map(|at| [if at == sure_of { 9.0 } else { 0.0 }; 2]).collect();
        let (step, _) = trainer
            .gradients(&objective, vec![Row { taught: Some(taught), ..row.clone() }], 1000, 0)
            .unwrap();
        assert_eq!(
            (step.terms.contains_key("distil"), step.loss == step.terms["span"]),
            (is_taught, !is_taught)
        );
    }
}

#[test]
fn clipped_adamw_steps_equal_pytorch_however_they_are_accumulated() {
    let golden = Golden::load();
    let settings = OptimiserSettings {
        epsilon: 1e-4,
        weight_decay: 0.1,
        clip_norm: 0.5,
        ..OptimiserSettings::default()
    };
    for (device, pass_tokens) in [(Device::cpu(), 1000), (Device::cpu(), 1), (Device::plain_cpu(), 40)] {
        let (model, mut trainer) = bert(&device);
        for _ in 0..3 {
            let (step, gradients) =
                trainer.gradients(&SpanObjective::new(&model, 0.0), golden.rows(), pass_tokens, 0).unwrap();
            assert!(step.gradient_norm > 0.5);
            trainer.update(&step, gradients, &settings, 0.01).unwrap();
        }
        golden.file.assert_equals("adamw", &trainer.weights(0.0));
    }
}

/// No twin shares our masks, so a small step down the gradient must lower the loss as it predicts.
#[test]
fn the_gradient_with_dropout_is_the_slope_of_the_loss() {
    let (device, rows) = (Device::cpu(), Golden::load().rows());
    let (model, mut trainer) = bert(&device);
    let objective = SpanObjective::new(&model, 0.3);
    let (before, gradients) = trainer.gradients(&objective, rows.clone(), 1000, 0).unwrap();
    // With these, AdamW's first step is −gradient × rate / epsilon.
    let plain =
        OptimiserSettings { epsilon: 1e6, weight_decay: 0.0, clip_norm: 1e9, ..OptimiserSettings::default() };
    let pace = 0.002 / before.gradient_norm;
    trainer.update(&before, gradients, &plain, f64::from(pace) * 1e6).unwrap();
    let moved = Trainer::new(&device, trainer.weights(0.0), |_| true);
    let (after, _) = moved.gradients(&objective, rows.clone(), 1000, 0).unwrap();
    let slope = (before.loss - after.loss) / (pace * before.gradient_norm.powi(2));
    assert!((slope - 1.0).abs() < 0.02, "{slope}");
    assert_ne!(moved.gradients(&objective, rows, 1000, 1).unwrap().0.loss, after.loss);
}

#[test]
fn frozen_tensors_get_no_gradient_and_the_others_the_same() {
    let (device, rows) = (Device::cpu(), Golden::load().rows());
    let (model, weights) = Bert::load(&fixture("models/bert"), &device, 0).unwrap();
    let gradients = |trainer: Trainer| {
        trainer
            .gradients(&SpanObjective::new(&model, 0.0), rows.clone(), 1000, 0)
            .unwrap()
            .1
            .to_values()
            .unwrap()
    };
    let all = gradients(Trainer::new(&device, weights.clone(), model.unfrozen(0, false)));
    let upper = gradients(Trainer::new(&device, weights, model.unfrozen(1, true)));
    assert_eq!((all.len(), upper.len()), (5 + 2 * 16 + 2, 16 + 2));
    for (name, gradient) in upper {
        assert!(name.starts_with("encoder.layer.1.") || name.starts_with("qa_outputs"));
        assert!(distance(&gradient, &all[&name]) < 1e-6);
    }
}

#[test]
fn the_rate_rises_and_then_falls_to_zero() {
    let settings = OptimiserSettings { learning_rate: 2.0, warm_up: 0.5, ..OptimiserSettings::default() };
    assert_eq!([0.125, 0.5, 0.75, 1.0].map(|progress| settings.rate_at(progress)), [0.5, 2.0, 1.0, 0.0]);
}
