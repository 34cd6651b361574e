package dom

import (
	"math/bits"
	"strings"
)

// Names and runs of white space are a few bytes long, and a loop over them ends at a place that the processor cannot
// predict. So they are read as words of eight bytes, in which a test sets the high bit of each byte that passes it.

const (
	wordSize = 8
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// wordAt needs wordSize bytes at s[i]. The first is the word's lowest.
func wordAt(s string, i int) uint64 {
	s = s[i : i+wordSize]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

func bytesEqual(word uint64, c byte) uint64 {
	word ^= lowBits * uint64(c)
	return highBits &^ (word | (word&^highBits + (highBits - lowBits)))
}

// bytesBelow is exact only up to the first byte that passes. c is at most 128.
func bytesBelow(word uint64, c byte) uint64 { return (word - lowBits*uint64(c)) &^ word & highBits }

// firstOf returns the place of the first byte that has passed a test, or wordSize.
func firstOf(passed uint64) int { return bits.TrailingZeros64(passed) / 8 }

// spaceRun returns where the white space at s[i] ends, and whether it holds a line break.
func spaceRun(s string, i int) (end int, broken bool) {
	var breaks uint64
	for ; i+wordSize <= len(s); i += wordSize {
		word := wordAt(s, i)
		feeds := bytesEqual(word, '\n')
		if others := highBits &^ (feeds | bytesEqual(word, ' ') | bytesEqual(word, '\t') | bytesEqual(word, '\r')); others != 0 {
			breaks, i = breaks|feeds&(others-1), i+firstOf(others)
			break
		}
		breaks |= feeds
	}
	for broken = breaks != 0; i < len(s) && isSpace(s[i]); i++ {
		broken = broken || s[i] == '\n'
	}
	return i, broken
}

// nextAttr reads the attribute at or after s[i]. At the end of the tag it returns no name, and next is the index of ">"
// or len(s).
func nextAttr(s string, i int) (name, value string, next int) {
	// Nearly all are one space, a short name, and a value in double quotes.
	if start := i + 1; start+wordSize+len(`="`) <= len(s) && s[i] == ' ' {
		end := start + firstOf(bytesBelow(wordAt(s, start), '@'))
		if from := end + len(`="`); end > start && s[end:from] == `="` {
			if length := strings.IndexByte(s[from:], '"'); length >= 0 {
				return s[start:end], s[from : from+length], from + length + 1
			}
		}
	}
	return anyAttr(s, i)
}

// anyAttr is nextAttr for an attribute that is written in any way.
func anyAttr(s string, i int) (name, value string, next int) {
	for i < len(s) && (isSpace(s[i]) || s[i] == '/') {
		i++
	}
	if i == len(s) || s[i] == '>' {
		return "", "", i
	}
	start := i
	for i++; i < len(s) && !endsName[s[i]] && s[i] != '='; {
		i++
	}
	name = s[start:i]
	if i = skipSpace(s, i); i == len(s) || s[i] != '=' {
		return name, "", i
	}
	if i = skipSpace(s, i+1); i < len(s) && (s[i] == '"' || s[i] == '\'') {
		length := strings.IndexByte(s[i+1:], s[i])
		if length < 0 {
			return name, "", len(s)
		}
		return name, s[i+1 : i+1+length], i + length + 2
	}
	for start = i; i < len(s) && !isSpace(s[i]) && s[i] != '>'; {
		i++
	}
	return name, s[start:i], i
}

var (
	endsName = [256]bool{' ': true, '\t': true, '\n': true, '\r': true, '\f': true, '/': true, '>': true}
	spaces   = [256]bool{' ': true, '\t': true, '\n': true, '\r': true, '\f': true}
)

func isSpace(c byte) bool { return spaces[c] }

func skipSpace(s string, i int) int {
	for i < len(s) && isSpace(s[i]) {
		i++
	}
	return i
}

func trimSpace(s string) string {
	for s = s[skipSpace(s, 0):]; s != "" && isSpace(s[len(s)-1]); {
		s = s[:len(s)-1]
	}
	return s
}

// IsLetter reports whether c is an ASCII letter.
func IsLetter(c byte) bool { return (c|0x20)-'a' <= 'z'-'a' }
