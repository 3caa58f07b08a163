//! The model card of a trained model.

use std::path::Path;

use truespan_engine::ModelKind;

use crate::training::Trained;

/// `findings` is Markdown about an audit, if there was one.
pub(crate) fn card(trained: &Trained, findings: &str) -> String {
    let Trained { source, revision, kind, recipe, summary, .. } = trained;
    // Of a path, only the last part is shown: a card is often published.
    let last_part = |name: &Path| name.file_name().unwrap_or(name.as_os_str()).to_string_lossy().into_owned();
    let from_hub = source.as_ref().filter(|source| source.commit.is_some());
    let base = from_hub.map(|source| format!("base_model: {}\n", source.id)).unwrap_or_default();
    let origin = match source {
        Some(source) if source.commit.is_some() => code(&source.id),
        Some(source) => code(&last_part(&source.path)),
        None => {
            let vectors = recipe.words.iter().flat_map(|table| &table.vectors);
            format!("the word vectors {}", code(&vectors.map(|file| last_part(file)).collect::<String>()))
        }
    };
    let (library, loading) = match kind {
        ModelKind::Transformer => ("transformers", ""),
        _ => ("truespan", " Only truespan runs it: transformers does not know its layers."),
    };
    let files: Vec<String> = recipe.data.files.iter().map(|file| code(&last_part(file))).collect();
    let methods = [
        recipe.bidaf.map(|_| "BiDAF from scratch"),
        recipe.qanet.map(|_| "QANet from scratch"),
        recipe.decoder.map(|_| "the dynamic decoder"),
        recipe.words.as_ref().filter(|table| table.flags).map(|_| "word flags, which the papers do not have"),
        recipe.distractors.map(|_| "generated distractors"),
        recipe.esc.map(|_| "ESC"),
        recipe.distil.map(|_| "distillation of the original's scores"),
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
        "---\nlibrary_name: {library}\npipeline_tag: question-answering\n{base}tags:\n- truespan\n---\n\n\
         # Extractive question answering, trained with truespan\n\n\
         This model finds the span of a passage that answers a question. {abstains}{loading}\n\n\
         | Training | |\n|---|---|\n| Started from | {origin}, revision `{revision}` |\n| Data | {} |\n| Method | {method} |\n\
         | Length | {} steps of {} questions |\n{}| Seed | {} |\n| truespan | {} |\n\n\
         `training/recipe.toml` has the recipe. The licences of the original model and of the data apply.\n{findings}",
        files.join(", "),
        summary.steps,
        recipe.run.batch_size,
        held_out.unwrap_or_default(),
        summary.seed,
        env!("CARGO_PKG_VERSION"),
    )
}

/// A user's name as Markdown code, in a table.
fn code(name: &str) -> String {
    format!("`{}`", truespan_core::text::printable(name).replace('`', "'").replace('|', "\\|"))
}
