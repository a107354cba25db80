package jq

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/sandbox"
)

func apply(t *testing.T, scripts ...string) (string, error) {
	out, err := Patch{Scripts: scripts, Object: []byte(`{"n": 12345678901234567890}`), Env: []string{"A=first", "A=x=y"}}.Apply(t.Context())
	return string(out), err
}

func TestEachScriptGetsTheLastResultOfTheOneBefore(t *testing.T) {
	NewWithT(t).Expect(apply(t, `.a = (1, 2)`, "select(.a == 1) | .b = 1", ".c = env.A\r\n", "halt", ".d = .a + 1")).To(
		Equal(`{"a":2,"c":"x=y","d":3,"n":12345678901234567890}`))
}

func TestAnErrorNamesTheScript(t *testing.T) {
	for script, want := range map[string]string{
		".a = ":             "scripts[1] is not valid jq: unexpected EOF",
		"nothing":           "scripts[1] is not valid jq: function not defined: nothing/0",
		".n":                "scripts[1] returned a value of type number; it must return the whole object",
		`error("no")`:       "scripts[1] failed: error: no",
		`"no" | halt_error`: "scripts[1] failed: halt error: no",
	} {
		NewWithT(t).Expect(apply(t, ".", script)).Error().To(MatchError(HavePrefix(want)))
	}
}

func TestAScriptSeesOnlyItsOwnVariables(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("OPERATOR_SETTING", "private")
	g.Expect(apply(t, "{a: env, b: $ENV}")).To(Equal(`{"a":{"A":"x=y"},"b":{"A":"x=y"}}`))

	dir := t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(dir, "data.json"), []byte(`{}`), 0o600)).To(Succeed())
	g.Expect(apply(t, `import "data" as $d {search: "`+dir+`"}; $d[0]`)).Error().To(MatchError(ContainSubstring("cannot load module")))
	g.Expect(apply(t, "input")).Error().To(MatchError(ContainSubstring("not allowed")))
}

func TestASecretIsNotQuoted(t *testing.T) {
	for _, script := range []string{"error(env.A)", ".a = (env.A | tonumber)", "env.A", "env.A | halt_error"} {
		NewWithT(t).Expect(Patch{Scripts: []string{script}, Object: []byte("{}"), Env: []string{"A=hunter2"}, Secret: true}.Apply(t.Context())).Error().To(
			MatchError(And(HavePrefix("scripts[0]"), Not(ContainSubstring("hunter2")))))
	}
}

func TestARunawayScriptFailsAlone(t *testing.T) {
	g := NewWithT(t)
	defer sandbox.SetLimits(sandbox.DefaultLimits())
	sandbox.SetLimits(sandbox.Limits{Time: 300 * time.Millisecond, Memory: 256 << 20, Output: 1 << 20})
	g.Expect(apply(t, "repeat(.)")).Error().To(MatchError(sandbox.ErrTime))
	sandbox.SetLimits(sandbox.Limits{Time: time.Minute, Memory: 64 << 20, Output: 1 << 20})
	g.Expect(apply(t, `.a = ("x" | until(false; . + .))`)).Error().To(MatchError(sandbox.ErrMemory))
	g.Expect(apply(t, "{}")).To(Equal("{}"))
}
