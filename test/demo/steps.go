package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

const (
	originalTitle = "Shop overview"
	editedTitle   = "Shop overview (Black Friday)"

	stepTimeout = time.Minute
)

// outcome is the state of the cluster and Grafana after a step.
type outcome struct {
	configMap  string
	unlabelled []string
	stored     storedDashboard
}

func (d *demo) runSteps(ctx context.Context) error {
	original, err := os.ReadFile(d.example.dashboardFile())
	if err != nil {
		return err
	}
	edited := bytes.Replace(original, []byte(originalTitle), []byte(editedTitle), 1)
	if bytes.Equal(edited, original) {
		return fmt.Errorf("shop.json no longer has the title %q", originalTitle)
	}

	steps := []struct {
		title   string
		content []byte
	}{
		{"Apply the example", original},
		{"Change the title in shop.json, and apply", edited},
		{"Revert shop.json, and apply", original},
	}
	var firstID int64
	for i, step := range steps {
		d.out.heading("%d/%d  %s", i+1, len(steps), step.title)
		stored, err := d.step(ctx, step.content)
		if err != nil {
			return err
		}
		if i == 0 {
			firstID = stored.id
		} else if stored.id != firstID {
			return fmt.Errorf("the dashboard was re-created: its id went from %d to %d", firstID, stored.id)
		}
	}
	d.out.text("Grafana followed the hashed ConfigMap there and back, in one dashboard with its history.")
	return nil
}

func (d *demo) step(ctx context.Context, content []byte) (storedDashboard, error) {
	d.out.command("kubectl apply -k .")
	configMap, output, err := d.example.apply(content)
	if err != nil {
		return storedDashboard{}, err
	}
	d.out.output(output)

	applied := time.Now()
	result, err := d.awaitSync(ctx, configMap, content)
	if err != nil {
		return storedDashboard{}, err
	}
	took := time.Since(applied)
	stored := result.stored
	message, err := d.grafana.versionMessage(ctx, stored.version)
	if err != nil {
		return storedDashboard{}, err
	}

	d.out.field("ConfigMap", "%s", result.configMap)
	if len(result.unlabelled) > 0 {
		d.out.field("Unlabelled", "%s", strings.Join(result.unlabelled, ", "))
	}
	d.out.field("Grafana has", "%q in folder %q, id %d", stored.title, stored.folder, stored.id)
	d.out.field("Version", "%d, %q", stored.version, message)
	d.out.success("Grafana matches shop.json (seen %.1f s after the apply)", took.Seconds())
	return stored, nil
}

func (d *demo) awaitSync(ctx context.Context, configMap string, content []byte) (outcome, error) {
	deadline := time.After(stepTimeout)
	for {
		result, mismatch := d.observe(ctx, configMap, content)
		if mismatch == nil {
			return result, nil
		}
		select {
		case <-ctx.Done():
			return outcome{}, context.Cause(ctx)
		case <-d.operator.Done():
			return outcome{}, d.withOperatorLog(errors.New("the operator exited"))
		case <-deadline:
			return outcome{}, d.withOperatorLog(fmt.Errorf("after %s, %w", stepTimeout, mismatch))
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// observe returns an error unless the cluster and Grafana both reflect the last apply.
func (d *demo) observe(ctx context.Context, configMap string, content []byte) (outcome, error) {
	if err := d.example.checkReady(configMap); err != nil {
		return outcome{}, err
	}
	// The operator can see the next apply as a revert only after it has unlabelled the older generation.
	labelled, unlabelled, err := d.example.generations()
	if err != nil {
		return outcome{}, err
	}
	if !slices.Equal(labelled, []string{configMap}) {
		return outcome{}, fmt.Errorf("the label is on %v, not on %s alone", labelled, configMap)
	}
	stored, err := d.grafana.dashboard(ctx)
	if err != nil {
		return outcome{}, err
	}
	return outcome{configMap: configMap, unlabelled: unlabelled, stored: stored}, stored.compare(content)
}

func (d *demo) withOperatorLog(err error) error {
	const tailLines = 20
	log, readErr := os.ReadFile(d.operatorLog)
	if readErr != nil {
		return errors.Join(err, readErr)
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return fmt.Errorf("%w\n\nThe operator's log ends with:\n%s", err, strings.Join(lines[max(0, len(lines)-tailLines):], "\n"))
}
