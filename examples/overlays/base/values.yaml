editable: false
