package main

import (
	"fmt"
	"io"
	"os"
	"strings"
)

type style string

const (
	bold  style = "1"
	dim   style = "2"
	green style = "32"
)

// printer lays out the demo's output.
type printer struct {
	w      io.Writer
	colour bool
}

func newPrinter(f *os.File) printer {
	info, err := f.Stat()
	terminal := err == nil && info.Mode()&os.ModeCharDevice != 0
	return printer{w: f, colour: terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

func (p printer) heading(format string, args ...any) {
	p.text(p.paint(bold, fmt.Sprintf(format, args...)))
}

func (p printer) text(paragraph string) { fmt.Fprintf(p.w, "\n%s\n", paragraph) }

func (p printer) line(format string, args ...any) { fmt.Fprintf(p.w, "  "+format+"\n", args...) }

func (p printer) field(name, format string, args ...any) {
	p.line("%-12s %s", name, fmt.Sprintf(format, args...))
}

func (p printer) command(command string) { p.line("$ %s", command) }

func (p printer) output(output string) {
	for line := range strings.Lines(output) {
		p.line("  %s", p.paint(dim, strings.TrimSpace(line)))
	}
}

func (p printer) success(format string, args ...any) {
	p.line("%s", p.paint(green, "✓ "+fmt.Sprintf(format, args...)))
}

func (p printer) paint(s style, text string) string {
	if !p.colour {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}
