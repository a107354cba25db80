package notificationtemplate

import (
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
)

var _ adapter.Describer = template{}

func (t template) Describe() adapter.Description {
	return adapter.Description{Title: t.Name, Content: alerting.AsObject(t), ServesOthers: true}
}
