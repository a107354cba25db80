package mutetiming

import (
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
)

var _ adapter.Describer = timing{}

func (t timing) Describe() adapter.Description {
	return adapter.Description{Title: t.Name, Content: alerting.AsObject(t), ServesOthers: true, RemovalNote: "a mute timing is deleted only once nothing uses it"}
}
