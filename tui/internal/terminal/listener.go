package terminal

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
)

const (
	answerPrefix  = "11;"
	longestAnswer = len("11;rgba:ffff/ffff/ffff/ffff")
)

// Listener turns bubbletea's key messages into single presses. It takes out the terminal's answer to
// [Colors.Query], which arrives as if typed, however late a slow link delivers it.
type Listener struct {
	// OnBackground is called with the answer.
	OnBackground func(dark bool)

	answering bool
	answer    string
}

// Presses returns the keys that the user pressed, one by one. Pasted text stays whole.
func (l *Listener) Presses(msg tea.KeyMsg) []tea.KeyMsg {
	if l.hears(msg) {
		return nil
	}
	// Over SSH quick presses arrive together, and esc followed by a key reads as that key with alt.
	var presses []tea.KeyMsg
	if msg.Alt && (msg.Type == tea.KeyRunes || msg.Type == tea.KeyEsc || msg.Type == tea.KeyEnter) {
		presses, msg.Alt = append(presses, tea.KeyMsg{Type: tea.KeyEsc}), false
	}
	if msg.Type != tea.KeyRunes || msg.Paste {
		return append(presses, msg)
	}
	for _, r := range msg.Runes {
		presses = append(presses, tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}})
	}
	return presses
}

func (l *Listener) hears(msg tea.KeyMsg) bool {
	switch name := msg.String(); {
	case name == "alt+]":
		l.answering, l.answer = true, ""
		return true
	case !l.answering:
		return false
	case name == "ctrl+g", name == `alt+\`, name == `\`:
		l.answering = false
		if background := ansi.XParseColor(strings.TrimPrefix(l.answer, answerPrefix)); background != nil {
			r, g, b, _ := background.RGBA()
			l.OnBackground(299*r+587*g+114*b < 500*0xffff)
		}
		return true
	case name == "esc" && l.answer != "": // the first half of the terminator
		return true
	}
	l.answer += string(msg.Runes)
	plausible := strings.HasPrefix(l.answer, answerPrefix) || strings.HasPrefix(answerPrefix, l.answer)
	l.answering = msg.Type == tea.KeyRunes && plausible && len(l.answer) <= longestAnswer
	return l.answering
}
