//! The model card of a trained model.

use std::path::Path;

use super::Trained;

/// `findings` is Markdown about an audit, if there was one.
pub(crate) fn card(trained: &Trained, findings: &str) -> String {
    let Trained { source, revision, recipe, summary, .. } = trained;
    // Of a path, only the last part is shown: a card is often published.
    let last_part = |name: &Path| name.file_name().unwrap_or(name.as_os_str()).to_string_lossy().into_owned();
    let (base, origin) = match source.commit {
        Some(_) => (format!("base_model: {}\n", source.id), source.id.clone()),
        None => (String::new(), last_part(&source.folder)),
    };
    let files: Vec<String> = recipe.data.files.iter().map(|file| code(&last_part(file))).collect();
    let methods = [
        recipe.distractors.map(|_| "generated distractors"),
        recipe.esc.map(|_| "ESC"),
        recipe.distil.map(|_| "distillation of the original's scores"),
    ];
    let methods: Vec<&str> = methods.into_iter().flatten().collect();
    let method = if methods.is_empty() { "plain fine-tuning".into() } else { methods.join(", ") };
    let held_out = summary.held_out_f1.map(|f1| {
        format!("| Held-out F1, over clean and any attacked rows | {f1:.1}, at step {}, whose weights these are |\n", summary.kept_step)
    });
    let abstains = if summary.abstain == crate::Abstain::Allow {
        "It can give no answer. In the transformers pipeline, pass `handle_impossible_answer=True` for that."
    } else {
        "It always gives an answer, even if the passage has none."
    };
    format!(
        "---\nlibrary_name: transformers\npipeline_tag: question-answering\n{base}tags:\n- truespan\n---\n\n\
         # Extractive question answering, trained with truespan\n\n\
         This model finds the span of a passage that answers a question. {abstains}\n\n\
         | Training | |\n|---|---|\n| Started from | {}, revision `{revision}` |\n| Data | {} |\n| Method | {method} |\n\
         | Length | {} steps of {} questions |\n{}| Seed | {} |\n| truespan | {} |\n\n\
         `training/recipe.toml` has the recipe. The licences of the original model and of the data apply.\n{findings}",
        code(&origin),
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
    format!("`{}`", crate::status::printable(name).replace('`', "'").replace('|', "\\|"))
}
