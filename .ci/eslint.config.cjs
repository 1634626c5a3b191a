const { recommended } = require("@eslint/js").configs;

// The type checker knows the browser's names, and reports those that are undefined.
module.exports = [recommended, { languageOptions: { sourceType: "script" }, rules: { "no-undef": "off" } }];
