methods: []
also_te2rules: false
