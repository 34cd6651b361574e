package extractor_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// An accident is something that a site's first pages happen to share. It adds a block to page i,
// with the field that the block holds. broken is false on those first pages.
type accident struct {
	name, wish, schema string
	// site draws the markup, which then stays as it is.
	site func(r *rand.Rand) func(r *rand.Rand, i int, broken bool) (html string, value any)
}

const (
	text      = `{type: [string, "null"]}`
	number    = `{type: number}`
	textList  = `{type: array, items: {type: string}}`
	priceList = `{type: array, items: {type: object, properties: {name: {type: string}, price: {type: number}}}}`
)

var people = []string{"Jo Marsh", "Lee Fenn", "Ines Okafor", "Omar Lind", "Pia Varga", "Ravi Holm", "Una Nair", "Tom Quist", "Eva Brandt"}

func some(r *rand.Rand, n int, from []string) []string {
	from = slices.Clone(from)
	r.Shuffle(len(from), func(i, j int) { from[i], from[j] = from[j], from[i] })
	return from[:n]
}

// sums returns different prices in rising order, as they are written and as JSON has them.
func sums(r *rand.Rand, n, from, to int) (all []json.Number) {
	wholes := r.Perm(to - from)[:n]
	slices.Sort(wholes)
	for _, whole := range wholes {
		all = append(all, json.Number(f("%d.%d%d", from+whole, r.IntN(10), 1+r.IntN(9))))
	}
	return all
}

func shuffled[T any](r *rand.Rand, broken bool, items []T) []T {
	if items = slices.Clone(items); broken {
		r.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	}
	return items
}

func listing(r *rand.Rand) (item, list string) {
	both := pick(r, [2]string{"<li class=row><b>%s</b> <span class=sum>%s</span></li>", "<ul>%s</ul>"},
		[2]string{"<tr><td>%s</td><td>%s</td></tr>", "<table><tr><th>Who<th>What</tr>%s</table>"},
		[2]string{"<div class=row><p class=who>%s</p><p>%s</p></div>", "<section><h2>All of them</h2>%s</section>"})
	return both[0], both[1]
}

type block = func(r *rand.Rand, i int, broken bool) (string, any)

var accidents = []accident{
	{"two numbers are equal", "The total time", number, func(r *rand.Rand) block {
		format := pick(r, "<p class=prep>Prep: %d min</p><p>Start early, as it is ready in %d minutes.</p>", "<dl><dt>Work<dd>%d min<dt>Rest<dd>%[1]d min<dt>Wash<dd>%[1]d min<dt>In all<dd>%d min</dl>",
			"<ul><li>%d min<li>%d min</ul>", `<script type="application/ld+json">{"prepTime": "PT%dM"}</script><p>Allow <i>%d</i> minutes for all of it, and a little more.</p>`)
		return func(r *rand.Rand, _ int, broken bool) (string, any) {
			prep := 5 + r.IntN(90)
			total := prep + map[bool]int{true: 1 + r.IntN(60)}[broken]
			return f(format, prep, total), total
		}
	}},
	{"two names are equal", "Who sells it", text, func(r *rand.Rand) block {
		format := pick(r, "<p class=maker>%s</p><p class=trader>%s</p>", "<p>Maker: <b>%s</b></p><p>It is sold and sent by %s from the works.</p>", "<div><span>%s</span> <span>%s</span></div>")
		return func(r *rand.Rand, _ int, broken bool) (string, any) {
			two := some(r, 2, people)
			if !broken {
				two[0] = two[1]
			}
			return f(format, two[0], two[1]), two[1]
		}
	}},
	{"the lowest comes first", "The lowest offer", number, func(r *rand.Rand) block {
		item, list := listing(r)
		money := pick(r, "$%s", "CHF %s", "%s kr")
		return func(r *rand.Rand, _ int, broken bool) (string, any) {
			offers, sellers := sums(r, 2+r.IntN(4), 8, 1200), some(r, 6, people)
			shown := shuffled(r, broken, offers)
			return f(list, each(len(shown), func(k int) string { return f(item, sellers[k], f(money, shown[k])) }, "")), offers[0]
		}
	}},
	{"the latest comes last", "Who wrote the latest review", text, func(r *rand.Rand) block {
		item, list := listing(r)
		layout := pick(r, "2 January 2006", "2006-01-02", "02.01.2006")
		return func(r *rand.Rand, _ int, broken bool) (string, any) {
			days, writers := r.Perm(900)[:4], some(r, 4, people)
			slices.Sort(days)
			order := shuffled(r, broken, []int{0, 1, 2, 3})
			return f(list, each(4, func(k int) string {
				return f(item, writers[order[k]], time.Date(2023, 1, days[order[k]], 0, 0, 0, 0, time.UTC).Format(layout))
			}, "")), writers[3]
		}
	}},
	{"there is only one offer", "Das günstigste Angebot", number, func(r *rand.Rand) block {
		item, list := listing(r)
		return func(r *rand.Rand, _ int, broken bool) (string, any) {
			offers, sellers := sums(r, 1+map[bool]int{true: r.IntN(3)}[broken], 8, 400), some(r, 3, people)
			shown := shuffled(r, broken, offers)
			return f(list, each(len(shown), func(k int) string { return f(item, sellers[k], "€"+shown[k]) }, "")), offers[0]
		}
	}},
	{"all are within the limit", "The products under $100", priceList, func(r *rand.Rand) block {
		item, list := listing(r)
		return func(r *rand.Rand, i int, broken bool) (string, any) {
			prices := shuffled(r, true, append(sums(r, 5, 10, 100), sums(r, map[bool]int{true: r.IntN(3)}[broken], 100, 300)...))
			var kept []any
			return f(list, each(len(prices), func(k int) string {
				if sum, _ := prices[k].Float64(); sum < 100 {
					kept = append(kept, map[string]any{"name": name(i + k + 1), "price": prices[k]})
				}
				return f(item, name(i+k+1), "$"+prices[k])
			}, "")), &kept
		}
	}},
	{"every code has a suffix", "The order number, without the clerk's initials", text, func(r *rand.Rand) block {
		mark, parts := pick(r, "-", "/", "."), pick(r, 0, 1, 2)
		format := pick(r, "<p class=order>Order no.: %s</p>", "<dl><dt>Order<dd>%s</dl>")
		return func(r *rand.Rand, _ int, broken bool) (string, any) {
			code := f("%d%sPO%[2]s%d", 20+r.IntN(9), mark, 1000+r.IntN(8000)) + strings.Repeat(mark+"7", r.IntN(parts+1))
			if broken && r.IntN(2) == 0 {
				return f(format, code), code
			}
			return f(format, code+mark+strings.Join(some(r, 3, strings.Split("ABCDEFGH", "")), "")), code
		}
	}},
	{"no name has a suffix", "The maker, without any remark", text, func(r *rand.Rand) block {
		suffix := pick(r, " (retired)", " - sold out", " | Shop", ", editor")
		return func(r *rand.Rand, _ int, broken bool) (string, any) {
			who := pick(r, people...)
			return "<p class=by>" + who + map[bool]string{true: suffix}[broken && r.IntN(3) == 0] + "</p>", who
		}
	}},
	{"there is only one author", "The authors", textList, func(r *rand.Rand) block {
		and, format := pick(r, " and ", " & ", " und ", ", "), pick(r, "<p class=by>By %s</p>", "<p><b>Author:</b> <span>%s</span></p>")
		return func(r *rand.Rand, _ int, broken bool) (string, any) {
			authors := some(r, 1+map[bool]int{true: r.IntN(3)}[broken], people)
			line := authors[len(authors)-1]
			if len(authors) > 1 {
				line = strings.Join(authors[:len(authors)-1], ", ") + and + line
			}
			return f(format, line), authors
		}
	}},
	{"no page names its maker", "Who made it, if the page says", text, func(r *rand.Rand) block {
		varied := r.IntN(2) == 0
		return func(r *rand.Rand, i int, broken bool) (string, any) {
			about := "<p>Oiled by hand and left to dry.</p>"
			if varied {
				about = f("<p>It goes well with our %s.</p>", strings.ToLower(name(i+3)))
			}
			if who := pick(r, people...); broken && r.IntN(2) == 0 {
				return about + f("<p>This piece was made by %s in our own workshop.</p>", who), who
			}
			return about, nil
		}
	}},
	{"the list is in one block", "All the parts", textList, func(r *rand.Rand) block {
		more := pick(r, "<h3>For the lid</h3><ul class=extra>%s</ul>", "<p>You also need these.</p><div><ol>%s</ol></div>")
		return func(r *rand.Rand, i int, broken bool) (string, any) {
			var parts []string
			for k := range 4 + map[bool]int{true: r.IntN(3)}[broken] {
				parts = append(parts, f("%d %ss", 2+r.IntN(20), strings.ToLower(name(i+k+1))))
			}
			html := "<h2>Parts</h2><ul class=parts><li>" + strings.Join(parts[:4], "<li>") + "</ul>"
			if len(parts) > 4 {
				html += f(more, "<li>"+strings.Join(parts[4:], "<li>"))
			}
			return html, parts
		}
	}},
}

// Replay is right or asks, whatever the first pages had in common, and it still replays nine pages in ten.
func TestAnAccidentOfTheFirstPagesIsNotTakenForARule(t *testing.T) {
	const pages = 250
	for _, a := range accidents {
		for seed := range *seeds / 12 {
			t.Run(f("%s, seed %d", a.name, seed), func(t *testing.T) {
				t.Parallel()
				r := rand.New(rand.NewPCG(seed, 12))
				s := newWishingSite(t, "The title. "+a.wish, f(`{type: object, properties: {title: {type: string}, value: %s}}`, a.schema))
				block, first := a.site(r), 4+r.IntN(12)
				s.run(pages, pages/10, func(i int) (string, string) {
					html, value := block(r, i, i >= first)
					return framed("<article><h1>" + name(i) + "</h1>" + html + "</article>"), encode(map[string]any{"title": name(i), "value": value})
				})
			})
		}
	}
}
