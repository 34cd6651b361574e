package outcome

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
)

// A match of these lists can only keep a job from counting as a success. What they flag is then judged by the model or a person.
var (
	// negation holds the words that negate a sentence, and those that name a failure.
	negation = regexp.MustCompile(`(^|[^\pL\pM])(` + strings.Join([]string{
		`not|never|cannot|nothing|none|unable|fail(s|ed|ure|ing)?|error|denied|refused|rejected|invalid|` +
			`already exists|unsuccessful(ly)?|\pL+n['’]t`,
		`nicht|nichts|kein(e[mnrs]?)?|fehlgeschlagen|fehler|existiert bereits`,
		`pas|aucune?|rien|impossible|échec|échoué|erreur|existe déjà|n['’](a|est|ont)`,
		`ningun[oa]|ningún|nada|imposible|ya existe|fall[oó]|não|nao|nenhuma?|impossível|falh(a|ou)|erro`,
		`non|nessun[oa]?|impossibile|fallit[oa]|errore`, //nolint:misspell // Italian
		`niet|geen|mislukt|fout|inte|ej|ikke|ikkje|ekki|misslyckades|mislyktes|ei|epäonnistui|virhe`,
		`nie|błąd|nebyl[aoy]?|nebol[aoi]?|nelze|není|nepodařilo|nepodarilo|chyba|nem|sikertelen|hiba|nije|nav|nepavyko|neizdevās`,
		`nu (a|au|s-a|s-au|se|este|poate)|eroare|δεν|σφάλμα|не|нельзя|невозможно|ошибка|помилка|грешка`,
		`değil|başarısız|hata|\pL+m[ae]d[ıi]|tidak|gagal|belum|không|chưa|lỗi|hindi|नहीं|لم|لا|فشل|تعذر|نشد|לא|נכשל`,
	}, "|") + `)($|[^\pL\pM])` +
		`|ません|できな|されていな|されなかっ|失敗|エラー|未[^来來]|失败|无法|無法|不能|不成功|没有|沒有|错误|錯誤|않|못|실패|없|오류|ไม่`)
	// leading holds the words that deny only what follows them, and are harmless in other places or languages.
	leading = regexp.MustCompile(`(^|[^\pL\d.,])(no|ne|ni|0|zero|ingen|inga|before|until|so that|bevor|damit|avant|antes) +[\pL]`)
	// harmless holds the phrases in which such words deny nothing.
	harmless = regexp.MustCompile(`(without|with no|no|ohne|sans|sin|sem|senza) (any |aucune )?(errors?|fehler|` +
		`erreurs?|errores|erros?|errori)|0 (errors?|failed)|` +
		`(do not|don['’]t) (close|forget|refresh|reload|hesitate)`)
	sentenceEnd = regexp.MustCompile(`[.!?;]\s+|[。！？；]`)
)

// Denies reports whether a line that holds some words negates them, as "could not be saved" does "saved".
func Denies(line, words, language string) bool {
	words = strings.ToLower(words)
	start, end, found := strings.Cut(strings.ToLower(line), words)
	if !found {
		return false
	}
	before, after := sentenceEnd.Split(start, -1), sentenceEnd.Split(end, -1)
	lead := harmless.ReplaceAllString(before[len(before)-1], "")
	// In Portuguese, "no" is "in the".
	if leading.MatchString(lead+"x") && !strings.HasPrefix(language, "pt") {
		return true
	}
	sentence := harmless.ReplaceAllString(lead+words+after[0], "")
	return len(negation.FindAllString(sentence, -1)) > len(negation.FindAllString(harmless.ReplaceAllString(words, ""), -1))
}

// Negative reports whether a line says that something did not happen.
func Negative(line string) bool {
	return negation.MatchString(harmless.ReplaceAllString(strings.ToLower(line), ""))
}

// A Sighting is a place in which a page has the text that stands for a record.
type Sighting struct {
	Slot string
	// Bare is set if the text is all that the place says, and Denied if it is as in "No results for Acme".
	Bare, Denied bool
}

// Slot names an element's place by the tags and the first classes around it.
func Slot(n dom.Node) string {
	const levels = 3
	var steps []string
	for ; n.OK() && len(steps) < levels; n = n.Parent() {
		class, _, _ := strings.Cut(n.Attr("class"), " ")
		steps = append(steps, strings.TrimSuffix(n.Tag()+"."+outline.Blur(class), "."))
	}
	return strings.Join(steps, "<")
}

// Sightings returns the smallest elements that show a text, other than as the start of a longer name.
func Sightings(page *dom.Page, text string) (found []Sighting) {
	text = dom.Squeeze(text)
	var walk func(n dom.Node) bool
	walk = func(n dom.Node) (shows bool) {
		if n.IsText() || n.Hidden() || n.Tag() == "head" || n.Tag() == "textarea" || !outline.HasWords(n.Text(), text) {
			return false
		}
		for child := range n.Children() {
			shows = walk(child) || shows
		}
		if shows {
			return true
		}
		line := outline.Closest(n, func(up dom.Node) bool { return !up.Parent().OK() || up.Block() })
		// A record's own words may be negative, as a status is. Only a sentence around the text denies it.
		if !runsOn(n.Text(), text) {
			found = append(found, Sighting{Slot: Slot(n), Bare: strings.EqualFold(line.Text(), text),
				Denied: Denies(line.Text(), text, "")})
		}
		return true
	}
	walk(page.Root())
	return found
}

// runsOn reports a name that goes on, as "Alder Tools" does in "Alder Tools Ltd".
func runsOn(line, text string) bool {
	_, after, _ := strings.Cut(line, text)
	rest, spaced := strings.CutPrefix(after, " ")
	if !spaced {
		rest, spaced = strings.CutPrefix(rest, "-")
	}
	next, _ := utf8.DecodeRuneInString(rest)
	return spaced && (unicode.IsUpper(next) || unicode.IsDigit(next))
}
