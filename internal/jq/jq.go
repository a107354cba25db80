// Package jq runs users' jq scripts on a JSON object, in a sandbox. A script can read its input and the
// variables that it is given, and nothing else: gojq has no modules, further inputs or environment unless they are supplied.
package jq

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/itchyny/gojq"

	"hashboard.dev/hashboard/internal/sandbox"
)

// Patch is a series of scripts, and what they work on.
type Patch struct {
	Scripts []string
	// Object is the first script's input. If it is empty, the scripts are only compiled.
	Object json.RawMessage `json:",omitempty"`
	// Env has NAME=value for each variable in env and $ENV. Of two with one name, the last counts.
	Env []string
	// Secret keeps a running script's message out of the error, as it may quote a variable.
	Secret bool
}

var evaluator = sandbox.Register("jq", evaluate)

// Apply returns the object that the last script made. Its errors are those of sandbox.Evaluator.Run.
func (p Patch) Apply(ctx context.Context) ([]byte, error) {
	input, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	return evaluator.Run(ctx, input)
}

func evaluate(input []byte) ([]byte, error) {
	var p Patch
	if err := json.Unmarshal(input, &p); err != nil {
		return nil, err
	}
	compiled := make([]*gojq.Code, len(p.Scripts))
	for i, script := range p.Scripts {
		query, err := gojq.Parse(script)
		if err == nil {
			compiled[i], err = gojq.Compile(query, gojq.WithEnvironLoader(func() []string { return p.Env }))
		}
		if err != nil {
			return nil, fmt.Errorf("scripts[%d] is not valid jq: %w", i, err)
		}
	}
	if len(p.Object) == 0 {
		return nil, nil
	}

	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(p.Object))
	decoder.UseNumber()
	err := decoder.Decode(&object)
	for i := 0; i < len(compiled) && err == nil; i++ {
		if object, err = p.run(compiled[i], object); err != nil {
			err = fmt.Errorf("scripts[%d] %w", i, err)
		}
	}
	if err != nil {
		return nil, err
	}
	return gojq.Marshal(object)
}

// run returns a script's last result. A script that has none, such as a select that fails, leaves the object as it is.
func (p Patch) run(script *gojq.Code, object map[string]any) (map[string]any, error) {
	for results := script.Run(object); ; {
		result, more := results.Next()
		if !more {
			return object, nil
		}
		switch result := result.(type) {
		case map[string]any:
			object = result
		case error:
			if halt, ok := errors.AsType[*gojq.HaltError](result); ok && halt.ExitCode() == 0 {
				return object, nil
			}
			if p.Secret {
				return nil, errors.New("failed; its message is withheld, because it may quote a secret")
			}
			return nil, fmt.Errorf("failed: %w", result)
		default:
			return nil, fmt.Errorf("returned a value of type %s; it must return the whole object, as .spec.title = \"x\" does", gojq.TypeOf(result))
		}
	}
}
