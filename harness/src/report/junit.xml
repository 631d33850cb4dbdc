<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="pine-conform" tests="{{ tests|length }}" failures="{{ failures }}" errors="{{ errors }}" time="{{ time }}">
  <testsuite name="{{ family }}" tests="{{ tests|length }}" failures="{{ failures }}" errors="{{ errors }}" skipped="{{ skipped }}" time="{{ time }}">
    <properties>
    {% for name, value in properties %}
      <property name="{{ name }}" value="{{ value }}"/>
    {% endfor %}
    </properties>
  {% for test in tests %}
    <testcase name="{{ test.name }}" classname="{{ family }}" time="{{ test.time }}">
    {% if test.element == "skipped" %}
      <skipped message="{{ test.message }}">{{ test.body }}</skipped>
    {% elif test.element %}
      <{{ test.element }} message="{{ test.message }}" type="{{ test.kind }}">{{ test.body }}</{{ test.element }}>
    {% endif %}
    </testcase>
  {% endfor %}
  </testsuite>
</testsuites>
