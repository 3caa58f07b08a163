//! The text around a model: tokenise, cut into windows, run, decode.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use indexmap::IndexSet;
use rayon::ThreadPool;
use rayon::prelude::*;
use truespan_core::decode::{TokenEdges, WindowLogits, decode};
use truespan_core::reader::{Outcome, Query, ReadError, Reading};
use truespan_core::span::Span;

use crate::schedule::thread_pool;
use crate::{
    Config, EngineError, Forward, Logits, Sequence, Tokenise, Tokenizer, WindowOptions, WindowSettings,
    WordTokenizer,
};

/// Windows that each thread is given at a time. It bounds a long passage's memory, and other callers' wait.
const WINDOWS_A_THREAD: usize = 32;
/// The longest window of a word model. QANet's attention grows with its square.
const MOST_WORDS: usize = 2048;

/// A checkpoint's tokenizer and window sizes.
pub struct Pipeline<T = Tokenizer> {
    settings: WindowSettings,
    /// The model's longest sequence.
    most_tokens: usize,
    tokenizer: T,
    pub(crate) pool: Arc<ThreadPool>,
}

/// What can differ between two calls to one loaded model.
#[derive(Clone, Debug)]
pub struct CallSettings {
    /// The window sizes.
    pub windows: WindowSettings,
    /// Whether answers are widened to whole words.
    pub align_to_words: bool,
    /// Once it is set, the call gives up.
    pub stop: Option<Arc<AtomicBool>>,
}

/// One input to a model, and where it comes from.
pub struct Window<Token = u32> {
    /// The tokens.
    pub sequence: Sequence<Token>,
    /// The place in the passage of each of the sequence's passage tokens.
    pub spans: Vec<Span>,
    /// Whether the question was too long to be here whole.
    pub question_cut: bool,
}

struct Passage<Token> {
    ids: Vec<Token>,
    edges: TokenEdges,
}

struct TokenisedQuery<'a, Token> {
    question: Vec<Token>,
    question_cut: bool,
    passage: &'a Passage<Token>,
    /// The passage tokens of each window, and the window's place among the distinct ones.
    windows: Vec<(Range<usize>, usize)>,
}

impl Pipeline {
    /// Whether `tokenizer_config.json` makes the tokenizer read otherwise than its own file says.
    pub fn is_overridden(&self) -> bool {
        self.tokenizer.is_overridden
    }

    /// Loads the tokenizer in `folder`, to run on `threads` threads.
    pub fn load(folder: &Path, options: WindowOptions, threads: usize) -> Result<Self, EngineError> {
        Self::on_pool(folder, &Config::load(folder)?, options, Arc::new(thread_pool(threads.max(1))?))
    }

    pub(crate) fn on_pool(
        folder: &Path,
        config: &Config,
        options: WindowOptions,
        pool: Arc<ThreadPool>,
    ) -> Result<Self, EngineError> {
        let tokenizer = Tokenizer::load(folder, config)?;
        let settings = options.resolve(config.max_tokens(), tokenizer.special_tokens())?;
        Ok(Self { settings, most_tokens: config.max_tokens(), tokenizer, pool })
    }

    /// For each row of the embedding table, whether it stands for text: not for structure, an
    /// unknown word or nothing at all.
    pub fn text_tokens(&self) -> Vec<bool> {
        (0..self.tokenizer.vocab_size as u32).map(|id| self.tokenizer.is_text(id)).collect()
    }

    /// The tokens that are a whole word of letters, each with its word.
    pub fn whole_words(&self) -> Vec<(u32, String)> {
        let word = |id| Some((id, self.tokenizer.whole_word(id)?));
        self.pool.install(|| (0..self.tokenizer.vocab_size as u32).into_par_iter().filter_map(word).collect())
    }
}

impl Pipeline<WordTokenizer> {
    /// The pipeline of a model that reads whole words.
    pub fn of_words(options: WindowOptions, threads: usize) -> Result<Self, EngineError> {
        let settings = options.resolve(MOST_WORDS, WordTokenizer.special_tokens())?;
        let pool = Arc::new(thread_pool(threads.max(1))?);
        Ok(Self { settings, most_tokens: MOST_WORDS, tokenizer: WordTokenizer, pool })
    }
}

impl<T: Tokenise> Pipeline<T> {
    /// The window sizes in use.
    pub fn settings(&self) -> WindowSettings {
        self.settings
    }

    /// Other window sizes that fit this model.
    pub fn resolve(&self, options: WindowOptions) -> Result<WindowSettings, EngineError> {
        options.resolve(self.most_tokens, self.tokenizer.special_tokens())
    }

    /// The tokens of all the windows of a query.
    pub fn cost(&self, settings: WindowSettings, query: Query<'_>) -> Result<usize, ReadError> {
        let question = self.tokenizer.encode(query.question.trim())?.0.len().min(settings.max_question_len);
        let taken = question + self.tokenizer.special_tokens();
        let windows = settings.windows(self.tokenizer.encode(query.passage)?.0.len(), taken);
        Ok(windows.map(|window| taken + window.len()).sum())
    }

    /// The windows of a query.
    pub fn windows(&self, query: Query<'_>) -> Result<Vec<Window<T::Token>>, ReadError> {
        let (ids, spans) = self.tokenizer.encode(query.passage)?;
        let passage = Passage { ids, edges: TokenEdges::new(query.passage, spans.clone()) };
        let asked = self.tokenise(self.settings, query.question, &passage)?;
        let window = |(tokens, _): &(Range<usize>, usize)| Window {
            sequence: self.tokenizer.sequence(&asked.question, passage.tokens(tokens.clone())),
            spans: spans[tokens.clone()].iter().map(|span| span.trimmed(query.passage)).collect(),
            question_cut: asked.question_cut,
        };
        Ok(asked.windows.iter().map(window).collect())
    }

    /// What `model` makes of each query, as a `Reader` gives it.
    pub fn read(&self, model: &dyn Forward<T::Token>, queries: &[Query<'_>], top_k: usize) -> Vec<Outcome> {
        self.read_as(
            &CallSettings { windows: self.settings, align_to_words: false, stop: None },
            model,
            queries,
            top_k,
        )
    }

    pub(crate) fn read_as(
        &self,
        call: &CallSettings,
        model: &dyn Forward<T::Token>,
        queries: &[Query<'_>],
        top_k: usize,
    ) -> Vec<Outcome> {
        let pool = &self.pool;
        let texts: IndexSet<&str> = queries.iter().map(|query| query.passage).collect();
        let texts: Vec<&str> = texts.into_iter().collect();
        let passages: HashMap<&str, _> =
            pool.install(|| texts.par_iter().map(|&text| (text, self.passage(call, text))).collect());
        let tokenise = |query: &Query<'_>| {
            self.tokenise(
                call.windows,
                query.question,
                passages[query.passage].as_ref().map_err(Clone::clone)?,
            )
        };
        let mut tokenised: Vec<_> = pool.install(|| queries.par_iter().map(tokenise).collect());
        match self.run(call, model, &mut tokenised) {
            Ok(logits) => pool.install(|| {
                tokenised.into_par_iter().map(|asked| asked?.decode(call.windows, &logits, top_k)).collect()
            }),
            Err(cause) => vec![Err(cause); queries.len()],
        }
    }

    fn passage(&self, call: &CallSettings, text: &str) -> Result<Passage<T::Token>, ReadError> {
        let encode = if call.align_to_words { T::encode_words } else { T::encode };
        let (ids, spans) = encode(&self.tokenizer, text)?;
        Ok(Passage { ids, edges: TokenEdges::new(text, spans) })
    }

    fn tokenise<'a>(
        &self,
        settings: WindowSettings,
        question: &str,
        passage: &'a Passage<T::Token>,
    ) -> Result<TokenisedQuery<'a, T::Token>, ReadError> {
        let (mut question, _) = self.tokenizer.encode(question.trim())?;
        let question_cut = question.len() > settings.max_question_len;
        question.truncate(settings.max_question_len);
        let taken = question.len() + self.tokenizer.special_tokens();
        let windows = settings.windows(passage.ids.len(), taken).map(|tokens| (tokens, 0)).collect();
        Ok(TokenisedQuery { question, question_cut, passage, windows })
    }

    /// Runs each distinct window once. An attack on a long passage leaves most of its windows as
    /// they were.
    fn run(
        &self,
        call: &CallSettings,
        model: &dyn Forward<T::Token>,
        tokenised: &mut [Result<TokenisedQuery<'_, T::Token>, ReadError>],
    ) -> Result<Vec<Logits>, ReadError> {
        let mut distinct = IndexSet::new();
        for TokenisedQuery { question, passage, windows, .. } in tokenised.iter_mut().flatten() {
            for (tokens, place) in windows {
                *place = distinct.insert_full((&question[..], passage.tokens(tokens.clone()))).0;
            }
        }
        let distinct: Vec<_> = distinct.into_iter().collect();
        let (mut logits, stop) = (Vec::with_capacity(distinct.len()), call.stop.clone().unwrap_or_default());
        for windows in distinct.chunks(WINDOWS_A_THREAD * self.pool.current_num_threads()) {
            if stop.load(Ordering::Relaxed) {
                return Err(ReadError::Stopped);
            }
            let sequences =
                windows.iter().map(|(question, tokens)| self.tokenizer.sequence(question, tokens));
            logits.extend(model.forward_until(&sequences.collect::<Vec<_>>(), &stop)?);
        }
        Ok(logits)
    }
}

impl<Token> TokenisedQuery<'_, Token> {
    fn decode(&self, settings: WindowSettings, logits: &[Logits], top_k: usize) -> Outcome {
        let mut windows = Vec::with_capacity(self.windows.len());
        for (tokens, place) in &self.windows {
            let logits = &logits[*place];
            if !logits.as_flattened().iter().all(|logit| logit.is_finite()) {
                return Err(ReadError::NotANumber);
            }
            let null = logits[0][0] + logits[0][1];
            windows.push(WindowLogits { first_token: tokens.start, tokens: &logits[1..], null });
        }
        let reading = decode(&self.passage.edges, &windows, settings.max_answer_len, top_k);
        Ok(Reading { question_cut: self.question_cut, ..reading })
    }
}

impl<Token> Passage<Token> {
    fn tokens(&self, window: Range<usize>) -> &[Token] {
        &self.ids[window]
    }
}
