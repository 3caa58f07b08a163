//! The model card of a trained model. A card is often published, so it names no file.

use truespan_engine::ModelKind;
use truespan_model::card;

use crate::session::Trained;

/// `findings` is Markdown about an audit, if there was one.
pub(crate) fn card(trained: &Trained, findings: &str) -> String {
    let Trained { source, revision, kind, recipe, summary, .. } = trained;
    let origin = source.as_ref().map_or("word vectors".into(), card::origin);
    let loading = if *kind == ModelKind::Transformer {
        ""
    } else {
        " Only truespan runs it: transformers does not know its layers."
    };
    let methods = [
        recipe.bidaf.map(|_| "BiDAF from scratch"),
        recipe.qanet.map(|_| "QANet from scratch"),
        recipe.decoder.map(|_| "the dynamic decoder"),
        recipe.words.as_ref().filter(|table| table.flags).map(|_| "word flags, which the papers do not have"),
        recipe.distractors.map(|_| "generated distractors"),
        recipe.near_misses.as_ref().map(|_| "generated near misses with their twin questions"),
        recipe.esc.map(|_| "ESC"),
        recipe.distil.map(|_| {
            if recipe.model.teacher.is_some() {
                "distillation of a teacher's scores"
            } else {
                "distillation of the original's scores"
            }
        }),
    ];
    let methods: Vec<&str> = methods.into_iter().flatten().collect();
    let method = if methods.is_empty() { "plain fine-tuning".into() } else { methods.join(", ") };
    let held_out = summary.held_out_f1.map(|f1| {
        format!("| Held-out F1, over clean and any attacked rows | {f1:.1}, at step {}, whose weights these are |\n", summary.kept_step)
    });
    let abstains = match (summary.abstain, kind) {
        (truespan_model::Abstain::Allow, ModelKind::Transformer) => {
            "It can give no answer. In the transformers pipeline, pass `handle_impossible_answer=True` for that."
        }
        (truespan_model::Abstain::Allow, _) => "It can give no answer.",
        _ => "It always gives an answer, even if the passage has none.",
    };
    format!(
        "{}\n\
         # Extractive question answering, trained with truespan\n\n\
         This model finds the span of a passage that answers a question. {abstains}{loading}\n\n\
         | Training | |\n|---|---|\n| Started from | {origin}, revision `{revision}` |\n| Method | {method} |\n\
         | Length | {} steps of {} questions |\n{}| Seed | {} |\n| truespan | {} |\n\n\
         The licences of the original model and of the data apply.\n{findings}",
        card::front_matter(source.as_ref(), *kind),
        summary.steps,
        recipe.run.batch_size,
        held_out.unwrap_or_default(),
        summary.seed,
        env!("CARGO_PKG_VERSION"),
    )
}
