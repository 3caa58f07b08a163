use crate::support::workspace::Workspace;

#[test]
fn hardening_without_unanswerable_questions_still_measures_abstention() {
    let workspace = Workspace::new();
    workspace.write_mills("mills.tsv", 100);
    let run = workspace
        .run("harden mills.tsv --model roberta --abstain allow --method distractors,esc --out out --json");
    let found = run.exits(0).json();
    let measures = found["measures"].as_array().unwrap();
    let names: Vec<_> = measures.iter().map(|measure| measure["name"].as_str().unwrap()).collect();
    assert_eq!(
        names,
        [
            "adv_f1",
            "forced_adv_f1",
            "clean_f1",
            "forced_clean_f1",
            "abstention_answer_removed",
            "adv_abstention_answer_removed"
        ]
    );
    assert_eq!((&measures[0]["questions"], &found["training"]["questions"]), (&15.into(), &624.into()));
    assert_eq!(found["audit"], workspace.read_json("out-run/audit/report.json"));
    assert_eq!(workspace.read_json("out/truespan.json")["abstain"], "allow");
    assert!(workspace.read("out/README.md").contains(found["verdict"][0].as_str().unwrap()));
    let terms = &workspace.metrics("out")[0]["terms"];
    assert!(["span", "distil", "context"].iter().all(|term| terms[term].is_f64()), "{terms}");
}

#[test]
fn data_that_cannot_harden_a_model_is_refused() {
    let workspace = Workspace::new();
    let row = |at| format!("磨坊是哪一年建的？,第{at}座磨坊建于一八七四年。,一八七四年\n");
    workspace.write("zh.csv", format!("question,context,answer\n{}", (0..20).map(row).collect::<String>()));
    workspace.run("harden zh.csv --model bert --out out").refuses(2, &["no distractor", "--writer"]);
    workspace
        .run("harden zh.csv --model bert --out out --method esc")
        .exits(0)
        .says("ESC has shown no clear gain")
        .says("robustness was not measured");
    workspace
        .run("harden set.csv --model bert --out small --limit 1")
        .refuses(2, &["1 usable question", "more data"]);
}

#[test]
fn the_models_folder_holds_nothing_from_the_data_and_the_report_says_what_changed() {
    let workspace = Workspace::new();
    workspace.write_mills("private.tsv", 40);
    workspace.copy("models/roberta", "secret-model");
    workspace.write("secret-model/README.md", "---\nlicense: cc-by-4.0\n---\n");
    let found = workspace.run("harden private.tsv --model secret-model --out out --json").exits(0).json();
    for words in ["private", "secret", "built the mill", workspace.path("").to_str().unwrap()] {
        assert!(!workspace.mentions("out", words), "{words}");
    }
    assert!(
        workspace.mentions("out-run", "built the mill")
            && workspace.read("out/README.md").contains("cc-by-4.0")
    );
    let headline = found["headline"].as_str().unwrap();
    assert!(headline.contains("hardening changed") && found["wrong_answers"][0]["name"] == "adv_wrong");
    assert!(workspace.read("out-run/audit/report.html").contains(&format!("<h1>{headline}")));
    workspace.run("harden private.tsv --model bert --out new --records new/run").refuses(2, &["--records"]);
}

#[test]
fn a_small_team_gets_general_questions_mixed_in_and_a_verdict_only_on_enough_of_its_own() {
    let workspace = Workspace::new();
    workspace.write_mills("all.tsv", 60);
    let all = workspace.read("all.tsv");
    let lines: Vec<&str> = all.lines().collect();
    workspace.write("own.tsv", lines[..=20].join("\n"));
    workspace.write("test.tsv", [&lines[..1], &lines[20..]].concat().join("\n"));
    // The test file's questions must not come in by this door.
    workspace.write("general.tsv", all.replace("mill", "bridge") + &lines[30..].join("\n"));

    let offline = workspace
        .run("harden own.tsv --model roberta --out alone --json")
        .exits(0)
        .says("goes on without general questions");
    let verdict = offline.json()["verdict"].to_string();
    assert!(verdict.contains("A verdict needs 30") && !verdict.contains("got "), "{verdict}");

    let run = workspace
        .run("harden own.tsv --model roberta --general general.tsv --test test.tsv --out out --json");
    let found = run
        .exits(0)
        .says("20 questions and 60 general ones")
        .says("left out 1 question that the training data has")
        .json();
    assert_eq!(found["measures"][0]["questions"], 40);
    assert!(found["verdict"][0].as_str().unwrap().starts_with("F1 with a distractor"));
    workspace
        .run("harden own.tsv --model roberta --test own.tsv --out new")
        .refuses(2, &["only questions of the training data"]);
}

#[test]
fn a_teacher_gives_the_targets_and_must_share_the_vocabulary() {
    let workspace = Workspace::new();
    workspace.write_mills("mills.tsv", 20);
    workspace.write(
        "recipe.toml",
        "[model]\ndropout = 0\n[distil]\nweight = 1\n[run]\nsteps = 1\nevaluations = 0\n",
    );
    let first_divergence = |teacher: &str| {
        let recipe =
            workspace.read("recipe.toml").replace("[model]", &format!("[model]\nteacher = \"{teacher}\""));
        workspace.write("taught.toml", recipe);
        workspace.run("train taught.toml --data mills.tsv --model roberta --out out --overwrite").exits(0);
        workspace.metrics("out")[0]["terms"]["distil"].as_f64().unwrap()
    };
    // The engine's pass of the original agrees with the student's own, so there is nothing to learn.
    assert!(first_divergence("roberta").abs() < 1e-4);
    workspace.write("far.toml", "[optimiser]\nlearning_rate = 0.01\n[run]\nsteps = 3\nevaluations = 0\n");
    workspace.run("train far.toml --data mills.tsv --model roberta --out other").exits(0);
    assert!(first_divergence("other") > 1e-2);
    workspace
        .run("harden mills.tsv --model roberta --teacher bert --out new")
        .refuses(2, &["another vocabulary"]);
}

#[test]
fn deberta_is_hardened_in_either_precision_and_modernbert_is_refused_by_name() {
    let workspace = Workspace::new();
    workspace.write_mills("mills.tsv", 12);
    for model in ["deberta-v3", "modernbert"] {
        workspace.copy(&format!("models/{model}"), model);
    }
    let [exact, mixed] = ["f32", "bf16"].map(|dtype| {
        workspace.run(&format!("harden mills.tsv --model deberta-v3 --dtype {dtype} --out {dtype}")).exits(0);
        workspace.run(&format!("ask Who? mills.tsv --model {dtype} --abstain never --json")).exits(0).json()
            [0]["score"]
            .clone()
    });
    assert_ne!(exact, mixed);
    workspace.run("harden mills.tsv --model modernbert --out out").refuses(2, &["ModernBERT"]);
}

#[test]
fn questions_about_documents_need_no_passages_and_are_audited_over_them() {
    let workspace = Workspace::new();
    let mut questions = [String::from("question,answer\n"), String::from("question,answer\n")];
    for (at, town) in ["Oster", "Harlow", "Morgan", "Wesley", "Ada", "Novak"].into_iter().enumerate() {
        let page = format!(
            "# The {town} mill\n\n## Past\n\nIt was built in 170{at}, on the left bank of the river and of its own grey stone.\n\n## Works\n\nIt has 2{at} wheels.\n"
        );
        workspace.write(&format!("pages/{town}.md"), page);
        questions[at % 2] += &format!(
            "When was the {town} mill built?,170{at}\nHow many wheels has the {town} mill?,2{at}\nWho owns the {town} mill?,\n"
        );
    }
    workspace.write("train.csv", &questions[0]);
    workspace.write("test.csv", &questions[1]);
    let harden = |flags: &str| {
        workspace
            .run(&format!("harden --documents pages --search words --model roberta --abstain allow {flags}"))
    };
    let found = harden("train.csv --test test.csv --out out --json").exits(0).never_says("general").json();
    assert_eq!(found["audit"]["documents"]["files"], 6);
    let counts = |name: &str| {
        let measures = found["measures"].as_array().unwrap();
        measures.iter().find(|measure| measure["name"] == name).map(|measure| measure["questions"].clone())
    };
    assert_eq!(["clean_f1", "abstention"].map(counts), [Some(6.into()), Some(3.into())]);
    assert!(!workspace.mentions("out", "wheels has the"));

    // With one passage read, no other is a negative.
    harden("train.csv --test test.csv --passages 1 --out alone").exits(0);
    let tokens =
        |out| workspace.metrics(out).iter().map(|step| step["tokens"].as_u64().unwrap()).sum::<u64>();
    assert!(tokens("out") > tokens("alone") * 6 / 5, "{} {}", tokens("out"), tokens("alone"));

    harden("--out new").refuses(2, &["questions about the documents"]);
    workspace.write("bare.csv", "question\nWhen was the Oster mill built?\n");
    harden("bare.csv --out new").refuses(2, &["answer"]);
}

#[test]
fn hardening_teaches_a_tiny_model_to_resist_a_near_miss() {
    let workspace = Workspace::new();
    for (name, numbers, is_attacked) in
        [("clean", 0..100, false), ("own", 0..100, true), ("test", 100..160, true)]
    {
        let mut table = String::from("id,variant_of,question,context,answer\n");
        for at in numbers {
            let who = ["Oster", "Ada", "Harlow", "Morgan", "Wesley"][at % 5];
            let [year, other] = [7 * at, 7 * at + 31].map(|number| 1700 + number % 100);
            let question = format!("When did {who} build the mill?");
            let passage = format!("{who} built the mill in {year}. It has {at} wheels.");
            table += &format!("q{at},,{question},{passage},{year}\n");
            if is_attacked {
                table +=
                    &format!("q{at}a,q{at},{question},Novak sold the mill in {other}. {passage},{year}\n");
            }
        }
        workspace.write(&format!("{name}.csv"), table);
    }
    let plain = "[model]\ndropout = 0\n[optimiser]\nlearning_rate = 0.01\n[run]\nepochs = 12\nbatch_size = 20\nevaluations = 0\n";
    workspace.write("plain.toml", plain);
    workspace.run("train plain.toml --data clean.csv --model roberta --out weak").exits(0);
    workspace.run("harden own.csv --test test.csv --model weak --general none --out slow").exits(0);
    // Its own recipe, at a rate that suits a model 48 times narrower than a real one.
    let recipe = workspace.read("slow-run/training/recipe.toml");
    let rate = recipe.lines().find(|line| line.starts_with("learning_rate")).unwrap();
    workspace.write("hardening.toml", recipe.replace(rate, "learning_rate = 0.002"));
    workspace.run("train hardening.toml --out hardened").exits(0);

    let [before, after] = ["weak", "hardened"].map(|model| {
        let run = workspace.run(&format!("audit test.csv --attacks published --model {model} --json"));
        let scores = &run.exits(0).json()["results"][0]["deployed"];
        ["orig_f1", "adv_f1"].map(|key| scores[key].as_f64().unwrap())
    });
    assert!(after[0] > before[0] - 10.0 && after[1] > before[1] + 25.0, "{before:?} {after:?}");
}
