package widget

import (
	"strings"

	"github.com/charmbracelet/bubbles/viewport"
)

// Scroll shows text that may be longer than its area.
type Scroll struct{ view viewport.Model }

// Draw returns the lines in view.
func (s *Scroll) Draw(area Rect, lines []string) []string {
	s.view.Width, s.view.Height = area.W, area.H
	s.view.SetContent(strings.Join(lines, "\n"))
	s.view.SetYOffset(s.view.YOffset)
	return lines[min(s.view.YOffset, len(lines)):min(s.view.YOffset+area.H, len(lines))]
}

// Move implements [Mover].
func (s *Scroll) Move(by int) { s.view.SetYOffset(s.view.YOffset + by) }

// PageSize implements [Mover].
func (s *Scroll) PageSize() int { return max(1, s.view.Height-1) }

// Click implements [Mover]. Text has nothing to select.
func (s *Scroll) Click(int, int) bool { return false }
