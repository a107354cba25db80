package textedit

import (
	"fmt"
	"regexp"
	"strings"

	kubeyaml "sigs.k8s.io/yaml"

	"hashboard.dev/hashboard/internal/render"
)

var (
	// needsEscape matches the characters that kustomize refuses or changes, and those that YAML takes for a line break.
	needsEscape = regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f-\x{9f}\x{2028}\x{2029}\x{feff}\x{fffe}\x{ffff}]`)
	htmlEscapes = strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`)
)

func (e *editor) key(key string) string {
	if key == "y" && !e.isJSON {
		return key // a grid position's y is plain in every file, although YAML 1.1 has it as a boolean
	}
	return e.scalar(key, nil, true)
}

// scalar writes a value on one line, with the quotes that like has.
func (e *editor) scalar(value any, like *node, inBrackets bool) string {
	if text, isText := value.(string); isText && !e.isJSON && !e.startsWith(like, `"`) && !needsEscape.MatchString(text) && !strings.ContainsAny(text, "\n\t") {
		if !e.startsWith(like, "'") && isPlain(text, inBrackets) {
			return text
		} else if e.startsWith(like, "'") || strings.ContainsAny(text, `"\`) {
			return "'" + strings.ReplaceAll(text, "'", "''") + "'"
		}
	}
	encoded, _ := render.Canonical(value) // it was decoded from JSON
	quoted := needsEscape.ReplaceAllStringFunc(string(encoded), func(character string) string { return fmt.Sprintf(`\u%04x`, []rune(character)[0]) })
	if e.escapesHTML {
		return htmlEscapes.Replace(quoted)
	}
	return quoted
}

// isPlain reports whether text needs no quotes, both for package render and for kubectl's YAML 1.1.
func isPlain(text string, inBrackets bool) bool {
	if text == "" || strings.ContainsAny(text[:1], "&*<-?") || inBrackets && strings.ContainsAny(text, ",[]{}:?") {
		return false
	}
	line := []byte("key: " + text)
	ours, err := render.ParseValues(render.Document{Bytes: line})
	var theirs map[string]any
	return err == nil && ours["key"] == text && kubeyaml.Unmarshal(line, &theirs) == nil && theirs["key"] == text
}

// fitsLiteral reports whether a literal block holds the text without an indicator of indentation or of kept line breaks.
func fitsLiteral(text string) bool {
	body := strings.TrimSuffix(text, "\n")
	lastLine := body[strings.LastIndexByte(body, '\n')+1:]
	return strings.TrimSpace(lastLine) != "" && !strings.ContainsAny(body[:1], " \t\n") && !needsEscape.MatchString(text)
}

func (e *editor) literal(text, lineBreak string) string {
	var out strings.Builder
	body, endsLine := strings.CutSuffix(text, "\n")
	if out.WriteString("|"); !endsLine {
		out.WriteString("-")
	}
	for line := range strings.SplitSeq(body, "\n") {
		if line == "" {
			out.WriteString(e.newline)
		} else {
			out.WriteString(lineBreak + line)
		}
	}
	return out.String()
}
