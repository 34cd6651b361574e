package extractor

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// formatOne is a recipe as 0.1.0 stored it. It had no families, kept only some of the locators that fitted its samples
// and nothing of a record's context, and held English where there are now codes.
type formatOne struct {
	Format int `json:"format"`
	family
	rawProof
	RawStalled bool       `json:"raw_stalled"`
	Imported   *formatOne `json:"imported"`
}

func (old *formatOne) recipe() *recipe {
	if old == nil {
		return nil
	}
	old.Rendered.upgrade()
	old.Raw.upgrade()
	return &recipe{
		Format: recipeFormat, Families: []*family{&old.family}, rawProof: old.rawProof,
		RawStalled: old.RawStalled, Unchecked: true, Imported: old.Imported.recipe(),
	}
}

// upgrade puts codes in place of the English that format 1 stored, and keeps the kinds of feature that it did not
// record from counting as new.
func (fs *fields) upgrade() {
	if fs == nil || fs.validate() != nil {
		return
	}
	option := strings.NewReplacer("decimal ", "decimal_", " case", "", "negative in ", "").Replace
	for _, f := range fs.ByName {
		if f.Absent != nil {
			f.Absent.upgrade()
			for i, peer := range f.Absent.Peers {
				f.Absent.Peers[i] = fromWords(peer, ":later_cell")
			}
		}
		for _, lay := range f.Layouts {
			if r := lay.Records; r != nil {
				r.Source.Join = option(r.Source.Join)
				r.fields.upgrade()
				r.guard.upgrade()
			}
			for _, loc := range lay.Locations {
				loc.Source.Join = option(loc.Source.Join)
				for i, p := range loc.Parsers {
					loc.Parsers[i].As, loc.Parsers[i].Scale = option(p.As), option(p.Scale)
				}
				loc.upgrade()
				loc.vary(nestingFeature, spreadFeature, outsideFeature, amongFeature, cutFeature, codeFeature, itemFeature)
			}
		}
	}
}

// formatOneValues lists, by kind of feature, the messages that format 1 stored in words. Other values are page text.
var formatOneValues = map[*featureKind][]string{
	zeroFeature: {":zero"}, struckFeature: {":struck"}, decimalsFeature: {":three_decimals"}, unitFeature: {":scaled"},
	numbersFeature: {":many"}, lookalikesFeature: {":many"}, joinedFeature: {":separator"}, nearFeature: {":money_in"},
	typeFeature: {":placeholder", ":money", ":cut_short", ":code", ":words"},
	gapFeature:  {":gap_before", ":gap_between", ":gap_after"},
	signFeature: {":value_after", ":label_in"},
}

func (g *guard) upgrade() {
	old := *g
	*g = guard{Features: map[string][]string{}}
	for _, kind := range featureKinds {
		sentence := inWords(":feature_" + kind.code)
		for _, value := range old.Features[sentence] {
			g.add(feature{kind, fromWords(value, formatOneValues[kind]...)})
		}
		if slices.Contains(old.Varied, sentence) {
			g.vary(kind)
		}
	}
}

// fromWords undoes inWords, by the first of the codes whose sentence fits. It relies on the sentences being those of
// 0.1.0: whoever rewords one must keep the old one here, and a test fails until then.
func fromWords(text string, codes ...string) string {
	for _, code := range codes {
		sentence := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(sentences[code]), "%s", "(.*)") + "$")
		if args := sentence.FindStringSubmatch(text); args != nil {
			if code == ":label_in" {
				args[2] = fromWords(args[2], ":later_cell")
			}
			return message(code, args[1:]...)
		}
	}
	return text
}

// uncheckedChoice returns the first field whose value rests on a choice that may have had alternatives: a cut at bare
// punctuation, a position among similar items, or a list that could be filtered. An earlier release's recipe that came
// without samples reads only pages that have none.
func (fs *fields) uncheckedChoice(leaves []*leaf, evidence []Evidence) *Doubt {
	for _, l := range leaves {
		at := slices.IndexFunc(evidence, func(e Evidence) bool { return e.Field == l.name })
		if at >= 0 && evidence[at].Layout >= 0 &&
			(l.intent.filters && l.isList() || fs.ByName[l.name].Layouts[evidence[at].Layout].restsOnChoice()) {
			return &Doubt{Field: l.name, Reason: ":old_recipe"}
		}
	}
	return nil
}

func (lay *layout) restsOnChoice() bool {
	if lay.selectors()[0].positional() {
		return true
	}
	if lay.Records != nil {
		return anyOf(maps.Values(lay.Records.ByName), func(f *field) bool {
			return slices.ContainsFunc(f.Layouts, (*layout).restsOnChoice)
		})
	}
	c := lay.Locations[0].Parsers[0].Cut
	return c != nil && (c.Before.Text != "" && !hasWord(c.Before.Text) || c.After.Nth < 0)
}
