// Package keys reads what a `press` step names: one key, with its modifiers.
package keys

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Shift is that modifier's bit, as the browser numbers them.
const Shift = 8

var (
	modifierBits = map[string]int{"alt": 1, "option": 1, "control": 2, "ctrl": 2, "meta": 4, "cmd": 4,
		"command": 4, "shift": Shift}
	aliases = map[string]string{
		"return": "Enter", "esc": "Escape", "del": "Delete", "space": " ",
		"up": "ArrowUp", "down": "ArrowDown", "left": "ArrowLeft", "right": "ArrowRight",
	}
)

// Names lists the keys that are not written as their character. A test holds it to the browser's keyboard.
var Names = strings.Fields(`
	Again Alt AppSwitch ArrowDown ArrowLeft ArrowRight ArrowUp AudioBassBoostToggle AudioVolumeDown AudioVolumeMute
	AudioVolumeUp Backspace BrightnessDown BrightnessUp BrowserBack BrowserFavorites BrowserForward BrowserHome
	BrowserRefresh BrowserSearch BrowserStop Cancel CapsLock ChannelDown ChannelUp Clear Close ClosedCaptionToggle
	ContextMenu Control Convert Copy Cut Delete Eject End Enter Escape Exit F1 F10 F11 F12 F13 F14 F15 F16 F17 F18 F19 F2
	F20 F21 F22 F23 F24 F3 F4 F5 F6 F7 F8 F9 Find Fn FnLock Guide HangulMode HanjaMode Help Hiragana Home Hyper Info Insert
	KanaMode Katakana LaunchApplication1 LaunchApplication2 LaunchAssistant LaunchCalendar LaunchContacts LaunchMail
	LaunchMediaPlayer LaunchMusicPlayer LaunchPhone LaunchScreenSaver LaunchSpreadsheet LaunchWebBrowser LogOff MailForward
	MailReply MailSend MediaFastForward MediaLast MediaPause MediaPlay MediaPlayPause MediaRecord MediaRewind MediaStop
	MediaTrackNext MediaTrackPrevious Meta ModeChange New NonConvert NumLock Open PageDown PageUp Paste Pause Power Print
	PrintScreen Props Redo Save ScrollLock Select Settings Shift SpeechInputToggle SpellCheck Super Tab Undo WakeUp
	ZenkakuHankaku ZoomIn ZoomOut ZoomToggle ¥`)

// Split returns the key of a chord such as "Control+A", and the bits of its modifiers.
func Split(chord string) (name string, modifiers int) {
	for name = chord; ; {
		modifier, rest, found := strings.Cut(name, "+")
		bit := modifierBits[strings.ToLower(strings.TrimSpace(modifier))]
		if !found || bit == 0 {
			return cmp.Or(aliases[strings.ToLower(name)], name), modifiers
		}
		modifiers, name = modifiers|bit, strings.TrimSpace(rest)
	}
}

// Known reports whether a name is one character or one of Names. No other can be pressed.
func Known(name string) bool {
	return utf8.RuneCountInString(name) == 1 ||
		slices.ContainsFunc(Names, func(known string) bool { return strings.EqualFold(known, name) })
}
