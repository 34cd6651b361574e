package outcome

import (
	"regexp"
	"strings"
)

// The lists only ever withhold a success. What they flag is then judged by the model or a person.
var (
	// negation holds the words that turn a sentence round, and those that name a failure.
	negation = regexp.MustCompile(`(^|[^\pL\pM])(` + strings.Join([]string{
		`not|never|cannot|nothing|none|unable|fail(s|ed|ure|ing)?|error|denied|refused|rejected|invalid|already exists|unsuccessful(ly)?|\pL+n['’]t`,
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
	harmless = regexp.MustCompile(`(without|with no|no|ohne|sans|sin|sem|senza) (any |aucune )?(errors?|fehler|erreurs?|errores|erros?|errori)|0 (errors?|failed)|` +
		`(do not|don['’]t) (close|forget|refresh|reload|hesitate)`)
	sentenceEnd = regexp.MustCompile(`[.!?;]\s+|[。！？；]`)
)

// Denies reports whether a line that holds some words turns them round, as "could not be saved" does "saved".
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
