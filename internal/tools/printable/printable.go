// Package printable escapes users' text, so that neither a terminal nor a CI runner that reads the log acts on it.
package printable

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
)

// runnerCommand matches the start of a command that GitHub's or Azure's runner finds anywhere in a line, or that GitHub's finds at its start.
var runnerCommand = regexp.MustCompile(`(?i)##(?:vso)?\[|^[\s\p{Z}]*::`)

// Line returns text as one line, with a \u escape for each control character, line break and invisible character.
func Line(text string) string {
	var out strings.Builder
	for _, character := range text {
		if unicode.IsGraphic(character) {
			out.WriteRune(character)
		} else {
			out.WriteString(escape(character))
		}
	}
	return runnerCommand.ReplaceAllStringFunc(out.String(), func(start string) string {
		return start[:len(start)-1] + escape(rune(start[len(start)-1]))
	})
}

func escape(character rune) string {
	if character > 0xffff {
		return fmt.Sprintf(`\U%08x`, character)
	}
	return fmt.Sprintf(`\u%04x`, character)
}

// Lines is Line for each line of a text.
func Lines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}

// Writer passes each write through Lines, so a write must not end within a line.
type Writer struct{ To io.Writer }

func (w Writer) Write(text []byte) (int, error) {
	_, err := io.WriteString(w.To, Lines(string(text)))
	return len(text), err
}
