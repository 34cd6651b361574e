// Package extractor learns a recipe from pages and their values, and replays it on other pages: wrapper induction that
// abstains when it is unsure. It does no I/O. Values are those of encoding/json, with numbers as json.Number.
//
// A [Sample] is a page with the values that a model or a person gave for it. A locator is one hypothesis about where a
// value is: a selector finds nodes, and a parser makes a value of their text. A [Recipe] keeps every locator that fits
// the samples, and guards that remember what surrounded the values. Replay answers only where the locators agree and no
// guard sees anything new. Otherwise it returns a [Doubt], and the caller makes that page the next sample.
//
// A recipe nests as follows. A leaf is one field of the schema: a single value, or a list (extractor.go).
//
//	Recipe > family > fields > field (one for each leaf) > layout > location > selectors, parsers and a guard
//	                                                       layout > recordList > fields (of one record)
//
// # Learning
//
// [Extractor.Learn] (learn.go) refits the family that a sample belongs to (family.go). For each leaf it
//
//  1. finds where each sample's page holds the value (learn_occurrences.go),
//  2. proposes selectors (learn_selectors.go) and parsers (locator_parser.go, conversions.go) for each occurrence,
//  3. scores each pair, a candidate, on all samples (learn_candidates.go; learn_keywords.go for booleans and enums),
//  4. orders the candidates into a decision list of layouts (learn_layouts.go; learn_records.go for lists of records),
//  5. and keeps a few locators and a guard for each location in a layout (learn_locations.go).
//
// # Replay
//
// [Extractor.Replay] (replay.go) tries each family. It
//
//  1. checks that raw HTML is known to give what the browser would (rawproof.go),
//  2. runs the locators (locator_*.go) in a scope, which is a page or one record (scope.go),
//  3. checks that they agree (replay_layout.go, replay_records.go), and that the layouts do (replay_fields.go),
//  4. checks each value's features (guard.go lists them; guard_features.go and guard_values.go work
//     them out), and each list's items (guard_lists.go),
//  5. checks the text around the record (guard_context.go, guard_blocks.go, guard_neverseen.go),
//  6. and recognises a field that is absent (absence.go), or a page with no record (emptypage.go).
//
// # JSON and XML
//
// A data page names its values, so data_*.go learn it by paths in place of layouts, as one family of its own:
//
//	fields > pathRecipe > pathField (one for each leaf) > pathRule > pathReading > pathField (of one item)
//
// data_path.go and data_value.go hold the hypotheses, data_learn.go proposes them (with data_exceptions.go and
// data_lists.go), data_rules.go orders them, and data_replay.go runs them. data_trail.go describes the keys and values
// beside them, and data_guard.go notices those that are new.
//
// # Across sites
//
// A shared recipe (shared.go) is for sites that have no recipe of their own. It keeps no samples, but a tally for each
// convention that sites may follow, such as a path in schema.org data or a plug-in's class, and for each sign of something
// unusual. A [Surface] (shared_page.go, shared_data.go) indexes a page, and applies a convention to it (shared_values.go,
// shared_context.go, shared_lists.go, shared_whole.go, shared_choices.go). [Extractor.LearnShared] counts hits and misses,
// and [Extractor.ReplayShared] answers where a trusted convention finds nothing unfamiliar and no other disputes it
// (shared_weigh.go).
//
// # The rest
//
//   - answer_*.go check the model's answer against the page, reconcile two answers, and complete long lists.
//   - compare.go and drift.go serve audits: they tell when a recipe has been wrong, or may be.
//   - pin*.go read the fields that a task pins, with guards of their own.
//   - inspect.go shows a person what a recipe guesses, and takes a correction of only some fields.
//   - byvalue.go serves tasks that choose by value, such as "the cheapest".
//   - requests.go keeps what package xhr has proved about a site's own requests.
//   - recipe.go and upgrade.go store and read recipes. describe.go and messages.go put recipes and doubts in words.
package extractor
