package literal

import (
	"slices"
	"strings"
)

// What spreadsheets hold for a box that is ticked, and for one that is not.
var (
	yeses = strings.Fields("1 true yes y on x ✓ ✔ checked ja wahr oui vrai sí si sì sim verdadero vero waar sant tak ano igen kyllä evet да так はい 是 예")
	noes  = strings.Fields("0 false no n off - [] unchecked nein falsch non faux não nee falso onwaar nej nei falskt nie ne nem ei hayır нет ні いいえ 否 아니요")
)

// YesNo reads a cell as yes or no. An empty one is no, and ok is false for any other word.
func YesNo(cell string) (yes, ok bool) {
	cell = strings.ToLower(strings.TrimSpace(cell))
	yes = slices.Contains(yeses, cell)
	return yes, yes || cell == "" || slices.Contains(noes, cell)
}
