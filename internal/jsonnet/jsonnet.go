// Package jsonnet evaluates Jsonnet in a sandbox. A program sees only the files and variables that it is given.
package jsonnet

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/sandbox"
)

// IsProgram reports whether a key or file has the name of a program that is evaluated.
func IsProgram(name string) bool { return strings.HasSuffix(name, ".jsonnet") }

// NeedsEvaluation reports whether a key or file holds a program. One that holds plain JSON doesn't, whatever
// its name, since evaluation could change how a number is written. Nor does one that is gzipped.
func NeedsEvaluation(name string, content []byte) bool {
	return IsProgram(name) && !render.IsGzip(content) && !json.Valid(render.DecodeText(content))
}

// IsLibrary reports whether a key has the name of something that only a program has a use for.
func IsLibrary(key string) bool { return strings.HasSuffix(key, ".libsonnet") || isArchive(key) }

func isArchive(key string) bool {
	return strings.HasSuffix(key, ".tar.gz") || strings.HasSuffix(key, ".tgz")
}

var importPattern = regexp.MustCompile(`\bimport(?:str|bin)?\s*['"]([^'"\n]+)['"]`)

// Imports returns the paths that a file seems to import. It doesn't parse the file, so imports in comments count too.
func Imports(content []byte) (paths []string) {
	for _, match := range importPattern.FindAllSubmatch(render.DecodeText(content), -1) {
		paths = append(paths, string(match[1]))
	}
	return paths
}

// Files are the files of one ConfigMap, Secret, field or artifact.
type Files struct {
	// Origin starts each error about them, such as "ConfigMap shop-5f7h".
	Origin string
	// Keys has each file by its name. One that is named like a tar.gz archive is unpacked.
	Keys map[string][]byte
	// Archive has further files, as a tar.gz archive.
	Archive []byte
	// Prefix is the directory that imports name the files in.
	Prefix string
}

// Program is everything that an evaluation depends on.
type Program struct {
	// Own holds the program, and Main is its path there.
	Own  Files
	Main string
	// JPath has directories of Own to search for imports. Here and in Libraries, later ones are searched first.
	JPath     []string
	Libraries []Files
	Variables map[string]string

	// SecretText means that Own is a Secret's, and SecretVariables that a variable is.
	SecretText, SecretVariables bool
}

// inlineName is the name of a program that is not a file.
const inlineName = "<inline>"

// Inline returns the program that is the whole of a field or of a lone file.
func Inline(origin string, text []byte) Program {
	return Program{Own: Files{Origin: origin, Keys: map[string][]byte{inlineName: text}}, Main: inlineName}
}

// origin names the program's main file.
func (p Program) origin() string { return p.Own.originOf(p.Main) }

// originOf names one of the files as package source names a key.
func (f Files) originOf(name string) string {
	switch _, isKey := f.Keys[name]; {
	case name == inlineName:
		return f.Origin
	case isKey:
		return f.Origin + ", key " + name
	}
	return f.Origin + ", file " + name
}

// reply is what the child answers: the program's output, or a problem.
type reply struct {
	Output []byte
	// Line is 0 for a problem that has no position.
	Origin, Problem string
	Line, Column    int
}

var evaluator = sandbox.Register("jsonnet", func(input []byte) ([]byte, error) {
	var program Program
	if err := gob.NewDecoder(bytes.NewReader(input)).Decode(&program); err != nil {
		return nil, err
	}
	return encode(evaluate(program)), nil
})

func encode(value any) []byte {
	var encoded bytes.Buffer
	_ = gob.NewEncoder(&encoded).Encode(value) // this package's types always encode
	return encoded.Bytes()
}

// Evaluate returns the JSON that a program gives. The program's own failures have the reason InvalidContent,
// and wrap a render.SyntaxError if they have a position. Any other failure may end by itself.
func Evaluate(ctx context.Context, p Program) (render.Document, error) {
	var r reply
	encoded, err := evaluator.Run(ctx, encode(p))
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(encoded)).Decode(&r)
	}
	switch {
	case errors.Is(err, sandbox.ErrInterrupted):
		return render.Document{}, fmt.Errorf("%s: %w", p.origin(), err)
	case err != nil:
		return render.Document{}, fault.New(api.ReasonInvalidContent, "%s: %w", p.origin(), err)
	case r.Line > 0:
		return render.Document{}, fault.New(api.ReasonInvalidContent, "%s: %w", r.Origin, &render.SyntaxError{Line: r.Line, Column: r.Column, Problem: r.Problem})
	case r.Problem != "":
		return render.Document{}, fault.New(api.ReasonInvalidContent, "%s: %s", r.Origin, r.Problem)
	}
	return render.Document{Origin: p.origin() + ": its output", Bytes: r.Output, Secret: p.SecretText || p.SecretVariables}, nil
}
