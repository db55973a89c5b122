// Loads a synonyms file as Solr and Elasticsearch do, under each analyzer. Prints the analyzer's name, the number
// of lines that it rejects, and what the whole file makes of a text.
import java.io.StringReader;
import java.nio.file.*;
import java.util.*;
import org.apache.lucene.analysis.*;
import org.apache.lucene.analysis.core.WhitespaceTokenizer;
import org.apache.lucene.analysis.en.*;
import org.apache.lucene.analysis.standard.StandardTokenizer;
import org.apache.lucene.analysis.synonym.*;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;

public class ReadSynonyms {
    static Analyzer analyzer(String name, SynonymMap synonyms) {
        return new Analyzer() {
            protected TokenStreamComponents createComponents(String field) {
                Tokenizer source = name.equals("whitespace") ? new WhitespaceTokenizer() : new StandardTokenizer();
                TokenStream tokens = new LowerCaseFilter(source);
                if (name.equals("stop")) tokens = new StopFilter(tokens, EnglishAnalyzer.ENGLISH_STOP_WORDS_SET);
                if (name.equals("stemmer")) tokens = new PorterStemFilter(tokens);
                if (synonyms != null) tokens = new SynonymGraphFilter(tokens, synonyms, true);
                return new TokenStreamComponents(source, tokens);
            }
        };
    }

    static SolrSynonymParser parsed(Analyzer analyzer, String lines) throws Exception {
        var parser = new SolrSynonymParser(true, true, analyzer);
        parser.parse(new StringReader(lines));
        return parser;
    }

    public static void main(String[] arguments) throws Exception {
        for (String name : List.of("standard", "whitespace", "stemmer", "stop")) {
            List<String> lines = Files.readAllLines(Path.of(arguments[0])), taken = new ArrayList<>();
            Analyzer before = analyzer(name, null);
            for (String line : lines) {
                try {
                    parsed(before, line);
                    taken.add(line);
                } catch (java.text.ParseException rejected) {
                    // It is counted below.
                }
            }
            System.out.print(name + "\t" + (lines.size() - taken.size()) + "\t");
            SynonymMap synonyms = parsed(before, String.join("\n", taken)).build();
            try (TokenStream tokens = analyzer(name, synonyms).tokenStream("", arguments[1])) {
                CharTermAttribute term = tokens.addAttribute(CharTermAttribute.class);
                for (tokens.reset(); tokens.incrementToken(); ) System.out.print(term + " ");
            }
            System.out.println();
        }
    }
}
