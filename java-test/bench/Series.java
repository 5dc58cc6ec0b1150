package bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Repeated measurements of one quantity. The statistics need at least one. */
final class Series {
    private final List<Double> values = new ArrayList<>();

    void add(double value) {
        values.add(value);
    }

    double first() {
        return values.get(0);
    }

    double min() {
        return Collections.min(values);
    }

    double max() {
        return Collections.max(values);
    }

    double median() {
        double[] sorted = values.stream().mapToDouble(value -> value).sorted().toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    double mean() {
        return values.stream().mapToDouble(value -> value).sum() / values.size();
    }

    /** Of the mean. NaN for a single value. */
    double standardError() {
        double mean = mean();
        double squares = values.stream().mapToDouble(value -> (value - mean) * (value - mean)).sum();
        return Math.sqrt(squares / (values.size() - 1) / values.size());
    }

    /** "median (least to most)", each in the given format. */
    String summary(String format) {
        return Report.format(format + " (" + format + " to " + format + ")", median(), min(), max());
    }
}
