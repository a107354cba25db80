package render

import (
	"bytes"
	"unicode/utf8"
)

// jsonHint names the common causes that the parser's message leaves to be guessed.
func jsonHint(text []byte, offset int) string {
	switch at := text[offset]; {
	case at == '/':
		return "; JSON has no comments"
	case (at == '}' || at == ']') && bytes.HasSuffix(bytes.TrimSpace(text[:offset]), []byte(",")):
		return "; remove the comma before it"
	}
	return ""
}

// yamlHint names what is hard to see on the line of a fault.
func yamlHint(text []byte, lineNumber int) string {
	for line := range bytes.Lines(text) {
		if lineNumber--; lineNumber > 0 {
			continue
		}
		switch first, _ := utf8.DecodeRune(bytes.TrimLeft(line, " ")); first {
		case '\t':
			return "; indent with spaces, not tabs"
		case '`':
			return "; remove the Markdown fence"
		}
		break
	}
	// The parser often notices this one a line late.
	if bytes.Contains(text, []byte(":\u00a0")) {
		return "; a colon is followed by a no-break space, which YAML takes for text"
	}
	return ""
}
