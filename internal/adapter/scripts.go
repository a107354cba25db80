package adapter

import "context"

// Scripted is a Model that runs users' scripts, which may be endless. Render runs none of them.
type Scripted interface {
	// CheckScripts completes the rendering. It finds the mistakes that are the same on every Grafana.
	CheckScripts(ctx context.Context, evaluate Evaluator) error
	// Using returns a copy whose writes run the scripts through evaluate, instead of EvaluateNow.
	Using(evaluate Evaluator) Model
}

// Script is one run of a model's scripts.
type Script struct {
	// Key changes with everything that the output depends on.
	Key string
	Run func(context.Context) ([]byte, error)
}

// Evaluator returns a script's output, which must not be changed. The operator's doesn't wait:
// it fails while the script runs, and has the reconcile or the task repeated afterwards.
type Evaluator func(context.Context, Script) ([]byte, error)

// EvaluateNow is the Evaluator that waits for the script.
func EvaluateNow(ctx context.Context, script Script) ([]byte, error) { return script.Run(ctx) }
