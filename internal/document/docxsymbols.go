package document

import (
	"strconv"
	"strings"
)

// Word writes what comes from its Insert Symbol dialog as a code in a font of pictures.
var fontSymbols = map[string]map[byte]string{
	"symbol": {
		0x2B: "+", 0x2D: "−", 0x3C: "<", 0x3D: "=", 0x3E: ">", 0x25: "%", 0xA3: "≤", 0xB3: "≥", 0xB1: "±", 0xB4: "×", 0xB8: "÷",
		0xB9: "≠", 0xBB: "≈", 0xB0: "°", 0xB7: "•", 0xA5: "∞", 0xAC: "←", 0xAE: "→", 0xD6: "√", 0xC6: "∅", 0xA2: "′", 0xB2: "″",
		0xD2: "®", 0xD3: "©", 0xD4: "™", 0xE2: "®", 0xE3: "©", 0xE4: "™",
	},
	"wingdings":   {0xFC: "✓", 0xFB: "✗", 0xFE: "☑", 0xFD: "☒", 0x78: "☒", 0x6F: "☐", 0xA8: "☐", 0x9F: "•", 0xE0: "→"},
	"wingdings 2": {0x50: "✓", 0x4F: "✗", 0x52: "☑", 0x53: "☒", 0x54: "☒", 0xA3: "☐"},
}

// The font Symbol has these in the places of A to Z and a to z.
var greekCapitals, greekLetters = []rune("ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ"), []rune("αβχδεφγηιϕκλμνοπθρστυϖωξψζ")

// symbolOf returns the character with a hexadecimal code in a font, or U+FFFD, so that none goes unseen.
func symbolOf(font, code string) string {
	const privateUse = 0xF000
	n, err := strconv.ParseUint(code, 16, 16)
	font, c := strings.ToLower(font), byte(n)
	switch known := fontSymbols[font][c]; {
	case err != nil:
	case n > 0xFF && n&^0xFF != privateUse:
		return string(rune(n))
	case known != "":
		return known
	case font == "symbol" && 'A' <= c && c <= 'Z':
		return string(greekCapitals[c-'A'])
	case font == "symbol" && 'a' <= c && c <= 'z':
		return string(greekLetters[c-'a'])
	}
	return "\ufffd"
}
