package pineconform.adapter;

import java.util.Locale;
import java.util.Map;

/** An error as the protocol reports it. */
final class Failure extends Exception {
    private static final long serialVersionUID = 1L;

    enum Phase { LOAD, REQUEST, EXECUTE, CRASH }

    private final Phase phase;

    Failure(Phase phase, Throwable cause) {
        // A crash is none of the engine's errors, so its class is part of what there is to say.
        super(phase == Phase.CRASH ? cause.toString() : String.valueOf(cause.getMessage()), cause, false, false);
        this.phase = phase;
    }

    Map<String, Object> toJson() {
        return Map.of("phase", phase.name().toLowerCase(Locale.ROOT), "text", getMessage());
    }
}
