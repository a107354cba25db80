title: Shop (staging)
editable: true
