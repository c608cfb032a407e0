use serde_json::{Value, json};

use super::*;
use crate::model::ProviderTokens;

fn named(provider: &str, model: &str) -> Model {
    Model {
        provider: provider.into(),
        model: model.into(),
    }
}

fn policy(config: Value) -> Policy {
    Settings::parse(&config).unwrap().policy(&named("p", "m"))
}

fn refusals(config: Value) -> Vec<String> {
    Settings::parse(&config)
        .unwrap_err()
        .iter()
        .map(ToString::to_string)
        .collect()
}

#[test]
fn no_settings_give_the_documented_defaults() {
    let expected = Policy {
        keep_whole: None,
        engine: true,
        auto: true,
        threshold_ratio: 0.8,
        threshold_tokens: None,
        headroom_tokens: None,
        retain_ratio: 0.16,
        retain_tokens: None,
        max_overflow_retries: 2,
        compaction_retries: 1,
        max_tokens: ProviderTokens(12_288),
        summarization_provider: None,
        summarization_model: None,
        language: None,
        instructions: None,
        context_window: None,
        prices: Prices {
            hit: 0.1,
            miss: 1.0,
            write: 1.0,
            cache_life_ms: None,
            output: 5.0,
            known: false,
        },
        fold: true,
        preview: PreviewMode::Smart,
        preview_threshold_ratio: 0.0,
        prune_threshold_chars: 8_192,
        prune_head_chars: 1_792,
        prune_tail_chars: 448,
        apply_marks: true,
        unmarked_policy: UnmarkedPolicy::Valid,
        exclusion: ExclusionMode::Strict,
        digest_format: DigestFormat::Spans,
        observe_cache: false,
    };
    let spelled_out = catalog()
        .into_iter()
        .map(|setting| (setting.key, setting.default))
        .collect();
    let emptied = catalog()
        .into_iter()
        .map(|setting| (setting.key, " "))
        .collect();
    for config in [Value::Null, json!({}), spelled_out, emptied] {
        assert_eq!(policy(config), expected);
    }
}

#[test]
fn every_choice_and_limit_in_the_catalog_resolves() {
    for setting in catalog() {
        for choice in setting.choices.iter().skip(1) {
            assert_ne!(
                policy(json!({ setting.key: choice })),
                policy(Value::Null),
                "{}",
                setting.key
            );
        }
        if matches!(setting.kind, SettingKind::Integer | SettingKind::Ratio) {
            let (min, max) = (setting.min.unwrap(), setting.max.unwrap());
            let out_of_range = |number: f64| {
                let (_, errors) = Settings::parse_lenient(&json!({ setting.key: number }));
                errors
                    .iter()
                    .any(|error| error.allowed == setting.allowed())
            };
            assert_eq!(
                [min - 1.0, min, max, max + 1.0].map(out_of_range),
                [true, false, false, true]
            );
        }
    }
}

#[test]
fn values_are_read_as_people_type_them() {
    for (key, typed, meant) in [
        (
            "thresholdRatio",
            json!(["0.7", "70%", " 70 % ", "70％"]),
            json!(0.7),
        ),
        (
            "thresholdTokens",
            json!(["150k", "150K", "150,000", "150_000", "0.15M", "15万", 1.5e5]),
            json!(150_000),
        ),
        ("thresholdTokens", json!(["1.001k"]), json!(1_001)),
        ("fold", json!(["false", "No", "OFF"]), json!(false)),
        ("preview", json!([false, "Off"]), json!("off")),
        ("preview", json!([true, "Smart"]), json!("smart")),
        ("language", json!(["zh-CN", "Chinese", "中文"]), json!("zh")),
        ("instructions", json!(["a\r\nb\r\n"]), json!("a\nb")),
    ] {
        for value in typed.as_array().unwrap() {
            assert_eq!(
                policy(json!({ key: value })),
                policy(json!({ key: meant })),
                "{key}: {value}"
            );
        }
    }
}

#[test]
fn ambiguous_values_are_refused_with_key_value_and_range() {
    assert_eq!(
        refusals(
            json!({ "thresholdRatio": 80, "maxTokens": "1,5", "exclusion": "loose", "auto": 2 })
        ),
        [
            "thresholdRatio is 80, but must be a share from 0.01 to 1, written like 0.8 or 80%",
            "maxTokens is \"1,5\", but must be a whole number from 1 to 100,000,000",
            "exclusion is \"loose\", but must be one of strict, instruct",
            "auto is 2, but must be true or false",
        ]
    );
    for value in [
        json!("NaN"),
        json!("inf"),
        json!(1500.5),
        json!("k"),
        json!([2000]),
        json!(true),
        json!(1e300),
    ] {
        assert_eq!(
            refusals(json!({ "thresholdTokens": value })).len(),
            1,
            "{value}"
        );
    }
    assert_eq!(
        refusals(json!([1])),
        ["config is [1], but must be a mapping of setting names to values"]
    );
}

#[test]
fn an_unknown_key_suggests_the_nearest_name_or_its_proper_place() {
    for (key, advice) in [
        ("treshold_ratio", "thresholdRatio?"),
        ("flod", "fold?"),
        ("headChars", "pruneHeadChars?"),
        ("modelPolicy", "modelPolicies?"),
        ("contextWindow", "an entry of modelPolicies"),
        ("colour", "removed"),
    ] {
        let refusal = refusals(json!({ key: 1 })).remove(0);
        assert!(refusal.contains(advice), "{refusal}");
    }
}

#[test]
fn a_refused_key_keeps_its_default_and_the_others_apply() {
    let (settings, errors) = Settings::parse_lenient(
        &json!({ "thresholdRatio": 80, "fold": false, "retainRatio": 0.9 }),
    );
    assert_eq!(
        settings.policy(&named("p", "m")),
        policy(json!({ "fold": false }))
    );
    assert_eq!(
        errors.iter().map(|error| &error.key).collect::<Vec<_>>(),
        ["thresholdRatio", "retainRatio"]
    );
}

#[test]
fn settings_that_contradict_each_other_are_refused() {
    for (config, expected) in [
        (
            json!({ "thresholdRatio": 0.3, "retainRatio": 0.3 }),
            "retainRatio is 0.3, but must be less than",
        ),
        (
            json!({ "thresholdTokens": 9000, "retainTokens": "9k" }),
            "less than thresholdTokens (9,000)",
        ),
        (
            json!({ "pruneThresholdChars": 2000 }),
            "pruneThresholdChars is 2000, but",
        ),
        (
            json!({ "pruneHeadChars": 10, "pruneTailChars": 9000 }),
            "pruneTailChars is 9000, but",
        ),
        (
            json!({ "summarizationModel": "m", "summarizationProvider": "" }),
            "together with summarizationProvider",
        ),
    ] {
        let refusals = refusals(config);
        assert!(
            refusals.len() == 1 && refusals[0].contains(expected),
            "{refusals:?}"
        );
    }
}

#[test]
fn an_early_trigger_shrinks_the_default_tail() {
    assert_eq!(policy(json!({ "thresholdRatio": 0.15 })).retain_ratio, 0.03);
}

#[test]
fn a_model_policy_overrides_only_its_own_route() {
    let settings = Settings::parse(&json!({
        "thresholdTokens": "300k", "retainTokens": 9000, "language": "zh", "maxTokens": 4096,
        "summarizationProvider": "cheap", "summarizationModel": "small",
        "modelPolicies": [{
            "provider": "p", "model": "m", "thresholdRatio": 0.5, "retainRatio": 0.1, "language": "auto",
            "summarizationProvider": "", "summarizationModel": "", "contextWindow": "32k",
            "prices": { "hit": 0, "miss": "2", "output": 8 },
        }],
    }))
    .unwrap();
    let expected = Policy {
        context_window: Some(ProviderTokens(32_000)),
        prices: Prices {
            hit: 0.0,
            miss: 2.0,
            write: 2.0,
            cache_life_ms: None,
            output: 8.0,
            known: true,
        },
        ..policy(json!({ "thresholdRatio": 0.5, "retainRatio": 0.1, "maxTokens": 4096 }))
    };
    assert_eq!(settings.policy(&named("p", "m")), expected);
    assert_eq!(
        settings.policy(&named("q", "m")).threshold_tokens,
        Some(ProviderTokens(300_000))
    );
}

#[test]
fn a_bad_model_policy_is_named_by_its_place() {
    let (settings, errors) = Settings::parse_lenient(&json!({ "modelPolicies": [
        { "provider": "p", "model": "m", "fold": false, "auto": false, "prices": { "hit": 2, "miss": 1, "output": 1 } },
        { "provider": "p", "model": "m" },
        { "model": "m" },
        "m",
    ] }));
    let places = ["[0].fold", "[0].prices", "[1]", "[2].provider", "[3]"]
        .map(|place| format!("modelPolicies{place}"));
    assert_eq!(
        errors
            .into_iter()
            .map(|error| error.key)
            .collect::<Vec<_>>(),
        places
    );
    assert_eq!(
        settings.policy(&named("p", "m")),
        policy(json!({ "auto": false }))
    );
}

#[test]
fn oversized_settings_are_refused_briefly() {
    let refusals = refusals(
        json!({ "instructions": "长".repeat(8_001), "modelPolicies": vec![json!({}); 1_001] }),
    );
    assert!(
        refusals[0].ends_with("at most 8,000 characters")
            && refusals[1].contains("at most 1,000 entries")
    );
    assert!(refusals.iter().all(|refusal| refusal.chars().count() < 200));
}

#[test]
fn a_misplaced_key_is_not_repeated_in_the_error() {
    let refusal = refusals(json!({ "apiKey": format!("sk-{}", "0a1b2c3d".repeat(4)) })).remove(0);
    assert!(refusal.starts_with("apiKey is \"[masked]\""), "{refusal}");
}

#[test]
fn list_prices_follow_the_model_id() {
    let miss = |model| {
        Some(Settings::default().policy(&named("any", model)).prices)
            .filter(|it| it.known)
            .map(|it| it.miss)
    };
    assert_eq!(
        ["deepseek-flash", "deepseek/deepseek-v4-flash"].map(miss),
        [Some(0.15); 2]
    );
    assert_eq!(
        ["deepseek-v4-pro", "deepseek-ai/DeepSeek-V4-Pro-0813"].map(miss),
        [Some(0.66); 2]
    );
    assert_eq!(["deepseek-v4-prover", "qwen3", ""].map(miss), [None; 3]);
}
