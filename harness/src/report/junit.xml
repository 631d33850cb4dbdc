<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="pine-conform" tests="{{ tests }}" failures="{{ failures }}" errors="{{ errors }}" time="{{ time }}">
{% for suite in suites %}
  <testsuite name="{{ suite.family }}" tests="{{ suite.tests|length }}" failures="{{ suite.failures }}" errors="{{ suite.errors }}" skipped="{{ suite.skipped }}" time="{{ suite.time }}">
    <properties>
    {% for name, value in suite.properties %}
      <property name="{{ name }}" value="{{ value }}"/>
    {% endfor %}
    </properties>
  {% for test in suite.tests %}
    <testcase name="{{ test.name }}" classname="{{ suite.family }}" time="{{ test.time }}">
    {% if test.element == "skipped" %}
      <skipped message="{{ test.message }}">{{ test.body }}</skipped>
    {% elif test.element %}
      <{{ test.element }} message="{{ test.message }}" type="{{ test.kind }}">{{ test.body }}</{{ test.element }}>
    {% endif %}
    </testcase>
  {% endfor %}
  </testsuite>
{% endfor %}
</testsuites>
