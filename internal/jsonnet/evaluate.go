package jsonnet

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	gojsonnet "github.com/google/go-jsonnet"
	"github.com/google/go-jsonnet/ast"

	"hashboard.dev/hashboard/internal/fault"
)

// The code in this file and in the files that it calls runs only in the child, so its time and memory are limited too.

const (
	maxProblemBytes = 1000
	// withheld replaces a message that a program could have made from a secret. Searching the message for
	// the secret would not do, because the program may have encoded or cut it.
	withheld = "the program fails here; the message is withheld because it may quote a Secret"
)

func evaluate(p Program) reply {
	files, problem := newImporter(p)
	if files == nil {
		return problem
	}
	vm := gojsonnet.MakeVM()
	vm.Importer(files)
	vm.SetTraceOut(io.Discard)
	for name, value := range p.Variables {
		vm.ExtVar(name, value)
	}

	node, _, err := vm.ImportAST("", files.main)
	var output string
	if err == nil {
		output, err = vm.Evaluate(node)
	}
	if err != nil {
		return describe(p, files, vm, err)
	}
	return reply{Output: []byte(output)}
}

// staticError is an error that go-jsonnet finds by parsing. Its own type is not exported.
type staticError interface {
	error
	Loc() ast.LocationRange
}

// describe says where a program has failed, and why.
func describe(p Program, files *importer, vm *gojsonnet.VM, err error) reply {
	// places has the innermost place first. fromText means that the message can't depend on a variable.
	var places []ast.LocationRange
	message, fromText := "the evaluator crashed on this program", true
	if failure, ok := errors.AsType[gojsonnet.RuntimeError](err); ok {
		message, fromText = failure.Msg, failure.Msg == files.lastProblem
		for _, frame := range slices.Backward(failure.StackTrace) {
			places = append(places, frame.Loc)
		}
		// An imported file that doesn't parse is reported as text, at the place of its import.
		if _, _, parseErr := vm.ImportAST(files.lastFrom, files.lastPath); parseErr != nil && parseErr.Error() == message {
			err = parseErr
		}
	}
	if failure, ok := errors.AsType[staticError](err); ok {
		at := failure.Loc()
		message, fromText = strings.TrimSpace(strings.TrimPrefix(failure.Error(), at.String())), true
		places = slices.Insert(places, 0, at)
	}
	if p.SecretText || p.SecretVariables && !fromText {
		message = withheld
	}

	r := reply{Origin: p.origin(), Problem: fault.Clip(fault.OneLine(message), maxProblemBytes)}
	if r.Problem == "" {
		r.Problem = "the program fails with no message"
	}
	// The standard library has places too, which mean nothing to the user.
	places = slices.DeleteFunc(places, func(at ast.LocationRange) bool { return !at.IsSet() || files.opened[at.FileName] == nil })
	if len(places) == 0 {
		return r
	}
	r.Origin, r.Line, r.Column = files.opened[places[0].FileName].origin(), places[0].Begin.Line, places[0].Begin.Column
	if i := slices.IndexFunc(places, func(at ast.LocationRange) bool { return at.FileName == files.main }); i > 0 {
		r.Problem += fmt.Sprintf(" (reached from line %d of %s)", places[i].Begin.Line, p.origin())
	}
	return r
}
