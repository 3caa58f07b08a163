use truespan_nn::Device;
use truespan_nn::bert::{Constraints, EscSettings, SpanObjective};

use crate::{Golden, bert, engine};

fn context_loss(settings: EscSettings, dropout: f32) -> f32 {
    let (model, trainer) = bert(&Device::cpu());
    let objective =
        SpanObjective::new(&model, dropout).with_esc(settings, 0..2, engine("bert").pipeline.text_tokens());
    trainer.gradients(&objective, Golden::load().rows(), 1000, 0).unwrap().0.terms["context"]
}

#[test]
fn with_no_perturbation_only_unshared_dropout_adds_loss() {
    let still = EscSettings { sigma: 0.0, ..EscSettings::default() };
    assert_eq!(context_loss(still, 0.0), 0.0);
    assert_eq!(context_loss(EscSettings { shared_dropout: true, ..still }, 0.2), 0.0);
    assert!(context_loss(still, 0.2) > 0.0);
}

#[test]
fn more_words_and_random_words_move_the_context_further() {
    let with =
        |sigma, constraints| context_loss(EscSettings { sigma, constraints, ..EscSettings::default() }, 0.0);
    let losses =
        [with(0.2, Constraints::Both), with(1.0, Constraints::Both), with(1.0, Constraints::Context)];
    assert!(losses[0] > 0.0 && losses.is_sorted_by(|a, b| a < b), "{losses:?}");
}
