package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
)

// dashboardRevision identifies one revision of one dashboard. A contender starts with revision 0.
type dashboardRevision struct{ index, revision int }

// A dashboard's description names its revision, so that a save can be recognised without decoding it.
const (
	revisionPrefix = "Benchmark dashboard "
	revisionFormat = revisionPrefix + "%d revision %d."
)

func revisionIn(body []byte) (e dashboardRevision, found bool) {
	at := bytes.Index(body, []byte(revisionPrefix))
	if at < 0 {
		return e, false
	}
	_, err := fmt.Fscanf(bytes.NewReader(body[at:]), revisionFormat, &e.index, &e.revision)
	return e, err == nil
}

var (
	subjects   = []string{"http_requests", "grpc_calls", "queue_messages", "cache_lookups", "db_queries", "job_runs"}
	dimensions = []string{"pod", "route", "status", "method", "zone"}
	panelTypes = []string{"timeseries", "timeseries", "stat", "gauge", "barchart"}
	units      = []string{"reqps", "s", "bytes", "percentunit", "short"}
)

func pick(random *rand.Rand, from []string) string { return from[random.IntN(len(from))] }

const (
	datasource = `"datasource":{"type":"prometheus","uid":"${datasource}"}`

	headFormat = `{"uid":%q,"title":"Service %05d","description":%q,"tags":["service",%q],"editable":true,` +
		`"graphTooltip":1,"refresh":"1m","schemaVersion":39,"time":{"from":"now-6h","to":"now"},"timezone":"utc",` +
		`"annotations":{"list":[{"builtIn":1,"datasource":{"type":"grafana","uid":"-- Grafana --"},"enable":true,` +
		`"hide":true,"iconColor":"rgba(0, 211, 255, 1)","name":"Annotations & Alerts","type":"dashboard"}]},` +
		`"templating":{"list":[{"name":"datasource","type":"datasource","query":"prometheus","current":{}},` +
		`{"name":"namespace","type":"query",` + datasource + `,"query":"label_values(up, namespace)","refresh":2,"sort":1},` +
		`{"name":"pod","type":"query",` + datasource + `,"query":"label_values(up{namespace=\"$namespace\"}, pod)",` +
		`"includeAll":true,"multi":true,"refresh":2}]},"panels":[`

	panelFormat = `{"id":%d,"type":%q,"title":"Rate of %s",` + datasource + `,"gridPos":{"h":8,"w":12,"x":%d,"y":%d},` +
		`"fieldConfig":{"defaults":{"unit":%q,"color":{"mode":"palette-classic"},"custom":{"axisPlacement":"auto",` +
		`"drawStyle":"line","fillOpacity":%d,"lineWidth":1,"showPoints":"never","stacking":{"group":"A","mode":"none"}},` +
		`"mappings":[],"thresholds":{"mode":"absolute","steps":[{"color":"green","value":null},{"color":"red","value":%.2f}]}},` +
		`"overrides":[]},"options":{"legend":{"calcs":["mean","max"],"displayMode":"table","placement":"bottom",` +
		`"showLegend":true},"tooltip":{"mode":"multi","sort":"desc"}},"targets":[%s]}`

	targetFormat = `{"refId":"%c",` + datasource + `,"editorMode":"code","range":true,"legendFormat":"{{%[2]s}}",` +
		`"expr":"sum by (%[2]s) (rate(%s_total{namespace=\"$namespace\", pod=~\"$pod\", shard=\"%d\"}[$__rate_interval]))"}`
)

// json returns the dashboard as compact JSON, so that it has the same size in the ConfigMap and in the save. The
// result is deterministic, and exceeds size by less than one panel.
func (e dashboardRevision) json(size int) string {
	random := rand.New(rand.NewPCG(uint64(e.index), 0))
	var out strings.Builder
	fmt.Fprintf(&out, headFormat, dashboardName(e.index), e.index, fmt.Sprintf(revisionFormat, e.index, e.revision), pick(random, subjects))
	for n := 0; out.Len() < size; n++ {
		subject, targets := pick(random, subjects), make([]string, 1+random.IntN(3))
		for i := range targets {
			targets[i] = fmt.Sprintf(targetFormat, 'A'+i, pick(random, dimensions), subject, random.IntN(100))
		}
		if n > 0 {
			out.WriteByte(',')
		}
		fmt.Fprintf(&out, panelFormat, n+1, pick(random, panelTypes), subject, n%2*12, n/2*8,
			pick(random, units), random.IntN(40), random.Float64()*100, strings.Join(targets, ","))
	}
	out.WriteString("]}")
	return out.String()
}
