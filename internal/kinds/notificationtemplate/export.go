package notificationtemplate

import "hashboard.dev/hashboard/internal/alerting"

// Export returns a stored template's text without its ownership mark.
func Export(stored alerting.Template) string {
	_, text := splitMark(stored.Text, stored.Name)
	return text
}
