package extractor

import (
	"fmt"
	"strings"
)

// A message is a short code and its arguments, with a tab before each argument, as ":money_in\tspan.price". Recipes,
// doubts and evidence hold messages and never sentences, so a sentence can be reworded without making what is stored
// unreadable. The last argument may be a message itself. Text from a page has no tabs.
func message(code string, args ...string) string {
	if len(args) == 0 {
		return code
	}
	return code + "\t" + strings.Join(args, "\t")
}

// inWords spells a message out for people. It returns any other text as it is.
func inWords(text string) string {
	code, rest, _ := strings.Cut(text, "\t")
	format, isMessage := sentences[code]
	if !isMessage {
		return text
	}
	var args []any
	for _, arg := range strings.SplitN(rest, "\t", strings.Count(format, "%")) {
		args = append(args, inWords(arg))
	}
	return fmt.Sprintf(format, args...)
}

// phrases are the parts of a description.
type phrases []string

func (p *phrases) add(applies bool, format string, args ...any) {
	if applies {
		*p = append(*p, fmt.Sprintf(format, args...))
	}
}

// sentences holds the words for each code. newFeatureKind adds one for each kind of feature.
var sentences = map[string]string{
	// Values of features, facts and signs. Recipes store these codes, so they must not change.
	":value_after":    "one of its values after %s",
	":money_in":       "money in %s",
	":label_in":       "%s in %s",
	":later_cell":     "%s after another%s",
	":three_decimals": "three decimals",
	":zero":           "zero",
	":struck":         "struck",
	":separator":      "a separator",
	":line_break":     "a break",
	":placeholder":    "a placeholder",
	":money":          "money",
	":cut_short":      "cut short",
	":code":           "a number or code",
	":many":           "4 or more",
	":prose":          "running text",
	":words":          "words",
	":long":           "long",
	":scaled":         "%s scaled",
	":levels_up":      "%s up",
	":mark_count":     "%s of %s",
	":cut_before":     "%s…",
	":cut_after":      "…%s",
	":gap_before":     "%s before",
	":gap_between":    "%s between",
	":gap_after":      "%s after",
	":currency":       "the currency %s",
	":side":           "a figure on this side of the task's own (%s %s)",
	":like_name":      "a word like %q in %s",
	":digits":         "a number of %s places in %s",

	// Signs, which shared recipes store, and what they are made of.
	":wrapped":        "it stands between %q and %q",
	":alone":          "no locator with a better record finds it",
	":alone_and":      "no locator with a better record finds it, and %s",
	":in_parts":       "its text has several parts",
	":runs_together":  "two pieces of its text touch",
	":several_lines":  "it has several lines",
	":stands_as":      "it stands as in %q",
	":stands_in":      "it stands in %s",
	":unnamed":        "nothing marks it with the field's name",
	":apart":          "it is not under the page's headline",
	":rival":          "there is a %s one too (%s)",
	":higher":         "higher",
	":lower":          "lower",
	":item_is":        "an item is %s",
	":item_holds":     "an item holds a %s",
	":hidden_items":   "some items are hidden",
	":stray":          "something else stands among the items: %s",
	":mixed_items":    "its items are of several kinds, or in several lists",
	":sections":       "the page's data has its items in sections with names",
	":groups":         "its items are in groups with names",
	":lesser_heading": "a heading below the first rank",
	":heading":        "a heading",
	":data_says":      "the page's data has %s",
	":disabled":       "a button is disabled",
	":also_says":      "the page says %q",
	":also_has":       "the page has text in %s",

	// Reasons to doubt a page of a site that is not known.
	":nothing_shared": "no locator from other sites finds it",
	":few_sites":      "%s has been right on too few other sites",
	":shared_but":     "other sites have it in %s, but %s",
	":disputed_by":    "%s is %s, but %s finds something else",
	":two_spellings":  "the page spells it in two ways",
	":no_one_value":   "that gives no one value",
	":unlike_others":  "the page is not like theirs",
	":superseded":     "it is marked as no longer holding",
	":named_rival":    "%s says %s",
	":like_outside":   "something like its items is left out: %s",

	// The text of evidence, which jobs store.
	":records": "%s records",

	// Reasons to doubt a page.
	":in_field":          "%s: %s",
	":new_feature":       "%s (%s)",
	":absent_but":        "its locators find nothing, and %s",
	":constant_gone":     "it has always been %s, but the words %s are gone",
	":out_of_range":      "an item has the figure %s, and those that were wanted had %s to %s",
	":out_of_order":      "its items have always been in the order of a figure, and these are not",
	":no_figure":         "an item lacks the figure that they are chosen by",
	":item_text":         "an item says %s where all others have said one and the same",
	":chosen_text":       "it is chosen where an item says %s, which has always said something else",
	":layouts_disagree":  "two layouts disagree: %s or %s",
	":families_disagree": "two layouts disagree (%s)",
	":not_learned":       "it has not been learned",
	":no_location":       "no place has been learned for it",
	":not_found":         "its locators find nothing",
	":new_layout":        "its locators find nothing, and it has not been looked for in this layout",
	":merged_text":       "its text has taken in that of %s",
	":many_absent":       "%s of its %s fields are absent",
	":unranked_choice":   "the task chooses by value, and no figure on the page has told which to choose",
	":few_hits":          "its locators have been right on %s of the %s pages needed",
	":unreadable":        "%s says %s, which gives no value",
	":several_values":    "its locators find several values",
	":choice_text":       "one of the texts that tell it is missing or new",
	":locators_disagree": "its locators disagree: %s or %s",
	":counts_disagree":   "its locators disagree: %s records or %s",
	":not_visible":       "the page's data says %s, which a reader does not see",
	":main_gone":         "its main place is gone, though %s says %s",
	":more_matches":      "%s gives %s, but there are more like it than before",
	":disputed":          "the model once read %s otherwise",
	":found_but":         "%s gives %s, but %s",
	":new_script":        "the page has a script that is not known to leave its values alone",
	":new_address":       "the address has a part that the page's scripts may go by (%s)",
	":records_nested":    "its records are nested in a new way",
	":in_record":         "in record %s, %s",
	":no_recipe":         "nothing has been learned about this site yet",
	":no_layout":         "it is in none of the layouts that have been learned",
	":no_samples":        "no page with a record has been learned from yet",
	":new_fact":          "the page is the first with %s",
	":new_notice":        "something new stands near the record: %s says %s",
	":never_seen":        "%s has never had a value, and the page has something new: %s",
	":path_ends":         "%s has no value, in a way that has not been seen",
	":paths_disagree":    "its paths disagree: %s gives %s, and %s gives %s",
	":new_form":          "%s says %s, which is new (%s)",
	":new_member":        "%s is %s, which is new",
	":item_undecided":    "it is not known whether %s is wanted (%s)",
	":old_recipe":        "it was learned by an earlier release, which did not keep the other readings that fitted",
}
